import subprocess
import sys


def test_errors_are_pages_for_people_and_json_for_programs(client):
    page, api = client.get("/nowhere"), client.get("/api/nowhere")
    assert (page.status_code, api.status_code) == (404, 404)
    assert "Go to the home page" in page.text
    assert api.json() == {"error": "Not Found"}
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_plotly_comes_from_this_server(client):
    assert "plotly.js" in client.get("/static/plotly.min.js").text[:200]


def test_building_the_request_models_warns_of_nothing(tmp_path):
    code = "import sys, gazetteer.web.app as web; web.create_app(web.Home(sys.argv[1])).openapi()"
    run = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True)
    assert run.stderr == ""
