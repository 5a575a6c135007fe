# From the checkout: docker build -f examples/kuberay/Dockerfile -t gistner .
FROM python:3.14
COPY . /source
# KubeRay's probes and autoscaler need ray[default]. Add your own plugins here.
RUN pip install --no-cache-dir /source "ray[default]"
# Without these, `ray start` asks cloud metadata addresses and reports that its statistics are off.
RUN printf 'provider:\n  type: local\n' > /root/ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
