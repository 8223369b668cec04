"""A home with a user of each role, and clients that act as them."""

import httpx

from gazetteer.core.access.credentials import add_token
from gazetteer.core.access.users import add_user

PASSWORD = "correct horse battery"


def add_team(home):
    """Users named for their roles. Returns each one's request headers."""
    return {role: add_program(home, role, role) for role in ("admin", "editor", "viewer")}


def add_program(home, name, role, teams=()):
    add_user(home, name, None, role, teams)
    return {"authorization": f"Bearer {add_token(home, name, 'tests').token}"}


def client_for(url, headers=None):
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)


def sign_in(client, name, password=PASSWORD, **options):
    return client.post("/sign-in", data={"name": name, "password": password}, **options)
