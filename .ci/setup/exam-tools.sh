# What the exam's tests run: the sandbox, Go and vitest.
command -v bwrap >/dev/null || { apt-get update -qq && apt-get install -y -qq bubblewrap; }

[ -x "$TOOLS/go/bin/go" ] || micromamba create -y -q -p "$TOOLS/go" -c conda-forge go-nocgo
export PATH="$TOOLS/go/bin:$PATH"

export BOTHWRONG_TEST_NODE_MODULES="$TOOLS/vitest/node_modules"
[ -x "$BOTHWRONG_TEST_NODE_MODULES/.bin/vitest" ] ||
  npm install --prefix "$TOOLS/vitest" --no-audit --no-fund --loglevel error vitest@4.1.12
