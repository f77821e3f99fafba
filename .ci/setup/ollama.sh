# A real model behind a real server: Ollama on loopback, with SmolLM2-135M-Instruct as "smollm2".
# Sourced by .ci/run. The tests find it through BOTHWRONG_TEST_OLLAMA.

if [ ! -x "$TOOLS/ollama/bin/ollama" ]; then
  micromamba create --yes --quiet --prefix "$TOOLS/ollama" --channel conda-forge 'ollama=0.24.0=cpu*'
fi

ollama_port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export BOTHWRONG_TEST_OLLAMA="http://127.0.0.1:$ollama_port"
ollama_with_settings=(
  env HOME="$TOOLS/ollama-home" OLLAMA_HOST="$BOTHWRONG_TEST_OLLAMA" OLLAMA_NO_CLOUD=1
  "$TOOLS/ollama/bin/ollama"
)
mkdir -p "$TOOLS/ollama-home"
"${ollama_with_settings[@]}" serve >"$TOOLS/ollama-home/log" 2>&1 &
SERVICES+=($!)
for _ in $(seq 120); do
  "${ollama_with_settings[@]}" list >/dev/null 2>&1 && break
  sleep 0.5
done

if ! "${ollama_with_settings[@]}" show smollm2 >/dev/null 2>&1; then
  python3 -m venv "$TOOLS/hub"
  "$TOOLS/hub/bin/pip" install --quiet --no-compile huggingface-hub==2.8.0
  "$TOOLS/hub/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct --quiet --local-dir "$TOOLS/smollm2" \
    config.json model.safetensors tokenizer.json tokenizer_config.json special_tokens_map.json
  # Ollama does not convert the model's chat template, which is ChatML. On a busy machine,
  # several threads wait for each other and are far slower than one.
  cat >"$TOOLS/smollm2/Modelfile" <<'MODELFILE'
FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER num_ctx 512
MODELFILE
  "${ollama_with_settings[@]}" create smollm2 --file "$TOOLS/smollm2/Modelfile" >/dev/null 2>&1 ||
    { cat "$TOOLS/ollama-home/log"; false; }
fi
