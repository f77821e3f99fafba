"""Google's FLAN-T5 base, an instruction-tuned model, asked in words."""

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

NAME = "google/flan-t5-base"
VERDICTS = {"yes": "clean", "no": "defect"}

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForSeq2SeqLM.from_pretrained(NAME)


def judge(request):
    tokens = model.generate(**tokenizer(request["prompt"], return_tensors="pt"), max_new_tokens=4)
    said = tokenizer.decode(tokens[0], skip_special_tokens=True)
    verdict = VERDICTS.get(said.strip().lower())  # anything else is unreadable, so unmeasured
    return {"reply": {"verdict": verdict, "said": said}, "model": NAME}
