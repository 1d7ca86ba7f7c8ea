"""Remake reference.json from the publishers' own weights.

Run it in an environment of its own that has torch and transformers: python tests/inference/make_reference.py
"""

import json
import tomllib
from pathlib import Path

import torch
import transformers

from tests.inference import miniature

HERE = Path(__file__).parent
LONG = " ".join(f"On day {day} the backup of the billing database finished without errors." for day in range(1, 15))
EMBEDDED = ["The staging database listens on port 5433.", "Müller zahlt 4,2 Mio. € 🐘 今天玩成语接龙游戏", "", LONG]
TOKENIZED = [
    "Invoice INV-5120 isn't paid: $4.2M, due 3 March (see nginx.conf).",
    "  two  spaces,\ta tab\nand a new line",
    "Müller's café, naïve ÅNGSTRÖM, ﬁne ½",
    "今天玩成语接龙游戏 データベース 안녕하세요 Привет",
    "an elephant 🐘 and a\x00NUL",
    "C++ x_y=f(a[0]); https://example.org/a?b=1#c",
]
PAIRS = [
    ("Ana moved the weekly sync to Tuesday at ten.", "The weekly sync is now on Tuesday."),
    ("The weekly sync is now on Tuesday.", "Ana moved the weekly sync to Tuesday at ten."),
    ("I love Chinese food.", "I hate Chinese food."),
    ("Ana is Acme's CTO.", "Ana administers Acme's GitHub."),
    ("Deploys are frozen on Fridays.", "Nobody may deploy on a Friday."),
    (LONG, "The billing database was backed up on day 9."),
]
FOREIGN_PAIRS = [
    ("Die Mühle mahlt nur bei Westwind.", "Ohne Westwind steht die Mühle still."),
    ("灯塔每晚由守塔人点亮。", "灯塔从来不亮。"),
    ("渡し船は朝に出る。", "渡し船は朝に出て、料金は無料だ。"),
    (f"The lighthouse is red. {LONG} {LONG[:600]}", "The lighthouse is green."),  # the two are far apart
]
PROMPTS = [f"Sentence 1: {a}\nSentence 2: {b}\nDo these sentences have the same meaning? yes or no" for a, b in PAIRS]
SEARCHES = [
    (query, passage)
    for query in ("when is the weekly sync?", "Which port does the staging database use?", "billing backup day 9")
    for passage in (PAIRS[0][0], *EMBEDDED)
]


def source(name):
    catalogue = tomllib.loads((HERE.parents[1] / "models" / "catalogue.toml").read_text())["models"]
    entry = next(model for model in catalogue if name in (model["role"], model["name"]))
    return {"pretrained_model_name_or_path": entry["repository"], "revision": entry["revision"]}


def load_tokenizer(name, texts):
    # This class applies the publisher's tokenizer.json as it stands; AutoTokenizer rebuilds parts of it.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(**source(name))
    tokens = [[text, tokenizer(text)["input_ids"]] for text in texts]
    return tokenizer, {"revision": source(name)["revision"], "tokens": tokens}


def load(role, kind):
    tokenizer, reference = load_tokenizer(role, TOKENIZED)
    return tokenizer, kind.from_pretrained(**source(role)).eval(), reference


def rounded(values):
    return [round(value, 4) for value in values.tolist()]


def embedder():
    tokenizer, model, reference = load("all-MiniLM-L6-v2", transformers.AutoModel)
    means = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0) for text in EMBEDDED]
    return reference | {"outputs": [[t, rounded(mean / mean.norm())] for t, mean in zip(EMBEDDED, means, strict=True)]}


def reranker():
    tokenizer, model, reference = load("reranker", transformers.AutoModelForSequenceClassification)
    # As a batch of one, because a lone pair whose second text is empty is taken for no pair.
    inputs = [tokenizer([a], [b], return_tensors="pt", return_token_type_ids=True) for a, b in SEARCHES]
    outputs = [[*search, *rounded(model(**i).logits[0])] for search, i in zip(SEARCHES, inputs, strict=True)]
    return reference | {"outputs": outputs}


def judge():
    return classify("judge", PAIRS)


def checker():
    return classify("checker", PAIRS + FOREIGN_PAIRS)


def classify(role, pairs):
    tokenizer, model, reference = load(role, transformers.AutoModelForSequenceClassification)
    order = [model.config.label2id[label] for label in ("entailment", "neutral", "contradiction")]
    logits = [model.float()(tokenizer(*pair, return_tensors="pt")["input_ids"]).logits[0, order] for pair in pairs]
    return reference | {"outputs": [[*pair, rounded(row.softmax(0))] for pair, row in zip(pairs, logits, strict=True)]}


def grader():
    tokenizer, model, reference = load("grader", transformers.AutoModelForSeq2SeqLM)
    answers = [tokenizer(answer)["input_ids"][0] for answer in ("yes", "no")]
    start = torch.tensor([[model.config.decoder_start_token_id]])
    outputs = []
    for prompt in PROMPTS:
        logits = model(tokenizer(prompt, return_tensors="pt")["input_ids"], decoder_input_ids=start).logits
        outputs.append([prompt, rounded(logits[0, 0, answers].softmax(0))])
    return reference | {"outputs": outputs}


def multilingual():
    _, reference = load_tokenizer(miniature.NAME, [*TOKENIZED, "قاعدة البيانات डेटाबेस हिन्दी ฐานข้อมูล", ""])
    config = transformers.AutoConfig.from_pretrained(**source(miniature.NAME), **miniature.SHAPE)
    model = transformers.BertModel(config, add_pooling_layer=False).eval()
    model.load_state_dict({name: torch.tensor(w) for name, w in miniature.seeded_weights(config.to_dict()).items()})
    means = [model(torch.tensor([tokens])).last_hidden_state[0].mean(0) for _, tokens in reference["tokens"]]
    return reference | {"outputs": [rounded(mean) for mean in means]}


if __name__ == "__main__":
    with torch.no_grad():
        parts = (embedder, reranker, judge, grader, multilingual, checker)
        roles = [f'"{part.__name__}": {json.dumps(part())}' for part in parts]
    (HERE / "reference.json").write_text("{\n" + ",\n".join(roles) + "\n}\n")
