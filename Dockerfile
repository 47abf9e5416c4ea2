FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
WORKDIR /source
# With `meaning`, the image has the extra for --meaning.
ARG REQUIREMENTS=run
COPY requirements/run.txt requirements/meaning.txt requirements/
RUN python -m venv /opt/wirecoder \
    && /opt/wirecoder/bin/pip install --no-cache-dir --require-hashes --requirement requirements/$REQUIREMENTS.txt
COPY pyproject.toml README.md ./
COPY service service
RUN /opt/wirecoder/bin/pip install --no-cache-dir --no-deps .
COPY deploy/image/wirecoder deploy/image/compile-kernels /usr/local/bin/
RUN mkdir /opt/wirecoder/kernels \
    && NUMBA_CACHE_DIR=/opt/wirecoder/kernels compile-kernels service/wirecoder/demo/sample

FROM base
RUN useradd --uid 10001 --no-create-home --home-dir /data wirecoder \
    && install -d -o wirecoder -g wirecoder /data
COPY --from=build /opt/wirecoder /opt/wirecoder
COPY deploy/image/wirecoder /usr/local/bin/
ENV WIRECODER_DATA=/data WIRECODER_LISTEN=0.0.0.0:8480
USER 10001:10001
WORKDIR /data
# All that is written. With these as volumes, the root can be read-only.
VOLUME ["/data", "/tmp"]
EXPOSE 8480
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8480/healthz')"]
ENTRYPOINT ["wirecoder"]
CMD ["serve"]
