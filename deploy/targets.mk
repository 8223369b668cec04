COMPOSE ?= docker compose
SECRETS := GAZETTEER_ADMIN_PASSWORD GAZETTEER_METRICS_TOKEN GRAFANA_ADMIN_PASSWORD POSTGRES_PASSWORD
# Compose would look for ./lake in deploy/, and take a bare name for a volume's.
MOUNTED = $(if $(filter-out /% ~%,$(firstword $(DATA))),DATA="$(CURDIR)/$(DATA)")
DEPLOYMENT = $(MOUNTED) $(COMPOSE) --file deploy/compose.yaml --env-file deploy/.env $(if $(PROFILE),--env-file deploy/$(PROFILE).env)

.PHONY: up down logs

up: deploy/.env
	$(DEPLOYMENT) up --build --detach
	@echo "Gazetteer is at http://localhost:8000 and Grafana at http://localhost:3000."
	@echo "Sign in to each as admin, with the passwords in deploy/.env."

# The volumes stay.
down: deploy/.env
	$(DEPLOYMENT) --profile cluster down

logs: deploy/.env
	$(DEPLOYMENT) --profile cluster logs --follow --tail 100

deploy/.env:
	@umask 077; for name in $(SECRETS); do echo "$$name=$$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"; done > $@
