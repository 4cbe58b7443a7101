FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/cutline \
 && /opt/cutline/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --system --create-home --uid 10001 cutline && install -d -o cutline /data /backups
COPY --from=build /opt/cutline /opt/cutline
ENV PATH=/opt/cutline/bin:$PATH
USER cutline
# The default SQLite file lands here.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
  CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["cutline", "serve", "--host", "0.0.0.0"]
