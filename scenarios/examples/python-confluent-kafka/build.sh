set -e
[ .venv/built -nt requirements.txt ] && exit
python3 -m venv .venv
.venv/bin/pip install --quiet --requirement requirements.txt
touch .venv/built
