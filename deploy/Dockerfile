# From the repository's root: docker build -f deploy/Dockerfile -t weanstream .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY models models
COPY stream stream
RUN python -m venv /opt/weanstream \
    && /opt/weanstream/bin/pip install --no-cache-dir --constraint constraints.txt ".[confluent]"

FROM python:3.12-slim
COPY --from=build /opt/weanstream /opt/weanstream
ENV PATH=/opt/weanstream/bin:$PATH
RUN useradd --uid 10001 --no-create-home weanstream
# By number, so that Kubernetes can tell that it is not root.
USER 10001
EXPOSE 8000 9108
ENTRYPOINT ["weanstream"]
CMD ["consume", "--metrics-host", "0.0.0.0"]
