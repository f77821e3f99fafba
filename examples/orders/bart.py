"""Meta's BART large, trained on MultiNLI: does the order entail the summary?"""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

NAME = "facebook/bart-large-mnli"

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForSequenceClassification.from_pretrained(NAME)


@torch.inference_mode()
def judge(request):
    item = request["item"]
    scores = model(**tokenizer(item["order"], item["summary"], return_tensors="pt")).logits
    said = model.config.id2label[int(scores.argmax())]
    verdict = "clean" if said == "entailment" else "defect"
    return {"reply": {"verdict": verdict, "said": said}, "model": NAME}
