# The GitHub Action is checked with actionlint, which hands its scripts to shellcheck.
[ -x "$TOOLS/actionlint/bin/actionlint" ] ||
  micromamba create -y -q -p "$TOOLS/actionlint" -c conda-forge actionlint shellcheck
export PATH="$PATH:$TOOLS/actionlint/bin"
