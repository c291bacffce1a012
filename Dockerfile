FROM python:3.15-slim AS build
WORKDIR /src
COPY . .
RUN python3 -m venv /opt/seedgrade
RUN /opt/seedgrade/bin/pip install --no-cache-dir --only-binary :all: -c constraints.txt .

FROM python:3.15-slim
RUN useradd --system --uid 10001 --create-home seedgrade && install -d -o seedgrade -m 700 /data
COPY --from=build /opt/seedgrade /opt/seedgrade
ENV PATH=/opt/seedgrade/bin:$PATH
ENV SEEDGRADE_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python3", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["seedgrade", "serve", "--host", "0.0.0.0", "--port", "8000"]
