# Build it from the root of the checkout: docker build -f config/docker/Dockerfile -t fusion .
# Add the toolchains that your projects' tests need.
FROM python:3.13-slim-trixie

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=target=/source pip install --no-cache-dir '/source[cluster]'

RUN useradd --create-home fusion && install -d -o fusion -g fusion -m 700 /data /home/fusion/.ssh
USER fusion
ENV FUSION_HOME=/data
VOLUME /data
EXPOSE 4040

ENTRYPOINT ["fusion"]
CMD ["serve", "--host", "0.0.0.0"]
