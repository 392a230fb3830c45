#!/usr/bin/env bash
# Installs the committed tree from a wheel and from a git URL, with each Python given, away from the checkout and
# without a compiler. Runs the demo in each, and prints the install's size.
#
#   tools/check_install.sh python3.11 python3.12 python3.13
set -euo pipefail
checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CC=false CXX=false

for python in "${@:-python3}"; do
  for origin in wheel git; do
    rm -rf env cache
    "$python" -m venv env
    source="git+file://$checkout"
    if [ $origin = wheel ]; then
      [ -d dist ] || env/bin/pip wheel -q --no-deps -w dist "$source"
      source=$(echo dist/*.whl)
    fi
    env/bin/pip install -q "$source"
    if env/bin/pip show -q torch 2>/dev/null; then
      echo "the base install brought PyTorch" >&2
      exit 1
    fi
    sample=$(env/bin/python -c 'from importlib.resources import files; print(files("cascade_recipes") / "sample.opus")')
    CASCADE_CACHE=cache env/bin/cascade translate "$sample" --to fr -o sample.srt
    echo "$(env/bin/python --version), $origin: $(du -sm env | cut -f1) MB, $(grep -c -- '-->' sample.srt) cues"
  done
done
