# The server, with the default checker's model inside, so that it starts with no network.
FROM python:3.11-slim

COPY pyproject.toml README.md LICENSE /tmp/groundwire/
COPY src /tmp/groundwire/src
RUN pip install --no-cache-dir '/tmp/groundwire[serve]' && useradd --create-home --uid 1000 groundwire

USER 1000
ENV GROUNDWIRE_CACHE=/home/groundwire/cache
# The graph that this builds holds all that is needed of the download.
RUN HF_HOME=/tmp/hub groundwire check --answer "Tours cost 9 pounds." --context "Tours cost 6 pounds." && rm -r /tmp/hub

EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["groundwire", "serve", "--host", "0.0.0.0", "--port", "8000"]
