# ackproof with its servers, for the native runtime: a pod needs no Docker engine.
# From the repository's root: docker build -f deploy/kubernetes/Dockerfile -t ackproof .
FROM mambaorg/micromamba:2 AS micromamba

FROM node:24-bookworm
# iproute2 isolates consumers; e2fsprogs makes the disks that lose power. Both need a privileged pod.
RUN apt-get update \
  && apt-get install -y --no-install-recommends iproute2 e2fsprogs tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
ENV ACKPROOF_CACHE=/var/cache/ackproof

WORKDIR /ackproof
COPY . .
RUN npm ci && chmod +x dist/harness/cli/main.js && ln -s /ackproof/dist/harness/cli/main.js /usr/local/bin/ackproof
# The tour installs the servers that it uses into the image, and shows that they work there.
RUN ackproof run --runtime native --out /tmp/tour && rm -r /tmp/tour

ENTRYPOINT ["tini", "-g", "--"]
CMD ["ackproof", "run", "--runtime", "native"]
