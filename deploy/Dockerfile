# Build from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/gazetteer && /opt/gazetteer/bin/pip install --no-cache-dir -c constraints.txt ".[all]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home gazetteer && install -d -o gazetteer -g gazetteer -m 700 /var/lib/gazetteer
COPY --from=build /opt/gazetteer /opt/gazetteer
ENV PATH=/opt/gazetteer/bin:$PATH GAZETTEER_HOME=/var/lib/gazetteer PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/gazetteer
VOLUME /var/lib/gazetteer
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz', timeout=10)"]
# Refuses to start until there is a user: give GAZETTEER_ADMIN_PASSWORD the first time.
CMD ["gazetteer", "serve", "--host", "0.0.0.0"]
