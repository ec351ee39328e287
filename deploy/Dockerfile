# From the repository's root: docker build -f deploy/Dockerfile -t skillsync .
FROM python:3.11-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgres,s3,tantivy,mcp]' \
    && useradd --system skillsync \
    && install --directory --owner skillsync /data
USER skillsync
ENV SKILLSYNC_DATA=/data
VOLUME /data
EXPOSE 8470
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/readyz')"]
ENTRYPOINT ["skillsync"]
CMD ["serve", "--host", "0.0.0.0"]
