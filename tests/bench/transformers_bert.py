"""The transformers library, as frm.bert's reference and peer.

transformers_bert.py reference DATA   writes tests/formats/bert/ and tests/lua/bert.json; DATA is FRMLAB_DATA
transformers_bert.py folders   writes tests/formats/tokenizers/, with the answers of two published models
transformers_bert.py step FOLDER ROWS LENGTH STEPS   prints milliseconds a step of pre-training, on one thread
"""
import json
import os
import sys
import time

import torch
from transformers import BertConfig, BertForMaskedLM, BertForPreTraining, BertModel, BertTokenizer

PIECES = (
    "[PAD] [UNK] [CLS] [SEP] [MASK] the cafe naive un ##aff ##able ##s a b ##b ##a i ##stanbul , . ! ' - $ + [ ] "
    "3 ##5 \u2014 \u201c \u4e2d \u6587 \u03bf\u03b4\u03bf\u03c3 \u1112 ##\u1161 ##\u11ab \u20ac ##\u20ac stra\u00dfe The Caf\u00e9"
).split()
TEXTS = [
    "The Caf\u00e9s, na\u00efve and unaffable!",
    "cafe\u0301 \u0130stanbul \u039f\u0394\u039f\u03a3 Stra\u00dfe \ud55c",
    "a\u4e2d\u6587b \u201cthe\u201d\u2014a",
    "$35+3.5 3\u20ac \u20ac3 [a] [MASK]s [mask] a[SEP]b",
    "a\u0001b\u200ba\u00adb\ufffda \ue000b\ta\nb\u00a0a\u2028b\u3000a\u0085b",
    "a" * 100 + " " + "a" * 101 + " abx \U0001f600",
    "",
]
LONG, SHORT = "a b " * 8, "the , the ."
PAIRS = [[TEXTS[0], SHORT], [LONG, "a"], ["a", LONG], [LONG, LONG], [LONG, LONG + "a"], [LONG + "a", LONG], ["a", "b"]]


def checksum(lists):
    total = 0
    for ids in lists:
        for number in ids + [-1]:
            total = (total * 31 + number + 1) % 1000000007
    return total


def listed(tensor):
    return tensor.detach().double().numpy().round(7).tolist()


def small_model(folder):
    os.makedirs(folder, exist_ok=True)
    with open(folder + "/vocab.txt", "w", encoding="utf-8") as file:
        file.write("\n".join(PIECES) + "\n")
    torch.manual_seed(0)
    model = BertForPreTraining(BertConfig(
        vocab_size=len(PIECES), hidden_size=8, num_hidden_layers=2, num_attention_heads=2, intermediate_size=12,
        max_position_embeddings=16)).eval()
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.5)
    model.save_pretrained(folder)
    tokenizer = BertTokenizer.from_pretrained(folder)
    batch = tokenizer(*zip(*PAIRS), padding="max_length", truncation=True, max_length=14, return_tensors="pt")
    output, logits = model.bert(**batch), model(**batch).prediction_logits
    torch.nn.functional.cross_entropy(logits[:, 2], batch.input_ids[:, 2]).backward()
    cased = BertTokenizer.from_pretrained(folder, do_lower_case=False)
    return {
        "texts": TEXTS, "pieces": [tokenizer.tokenize(text) for text in TEXTS],
        "cased": [cased.tokenize(text) for text in TEXTS], "pairs": PAIRS, "ids": batch.input_ids.tolist(),
        "segments": ((batch.token_type_ids + 1) * batch.attention_mask).tolist(),
        "states": listed(output.last_hidden_state), "pooled": listed(output.pooler_output),
        "logits": listed(logits[:, 2]), "gradient": listed(model.bert.embeddings.word_embeddings.weight.grad),
    }


def real_data(data):
    with open(data + "/mrpc/msr_paraphrase_test.txt", encoding="utf-8-sig") as file:
        pairs = [line.rstrip("\n").split("\t")[3:] for line in file][1:]
    tokenizer = BertTokenizer.from_pretrained(data + "/text/bert-base-uncased")
    ids = tokenizer([text for pair in pairs for text in pair], add_special_tokens=False).input_ids
    folder = data + "/text/tiny-bert-random"
    batch = BertTokenizer.from_pretrained(folder)(*zip(*pairs[:3]), padding=True, truncation=True, max_length=128, return_tensors="pt")
    states = BertModel.from_pretrained(folder).eval()(**batch).last_hidden_state
    return {"count": sum(map(len, ids)), "checksum": checksum(ids), "length": states.shape[1], "states": listed(states[:, ::12])}


TOKENIZERS = {
    "usual": {}, "accents": {"strip_accents": False}, "cased": {"do_lower_case": False, "strip_accents": True},
    "joined": {"tokenize_chinese_chars": False},
}
PUBLISHED = ["sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"]
SENTENCES = [["The caf\u00e9 didn't open until 9.30.", "It stayed shut all morning"], ["Unaffordable!", "\u4e2d\u6587"]]


def folders(root):
    answers = {"texts": TEXTS, "pairs": SENTENCES}
    for name, options in TOKENIZERS.items():
        tokenizer = BertTokenizer.from_pretrained("tests/formats/bert", **options)
        tokenizer.save_pretrained(f"{root}/{name}")
        answers[name] = [tokenizer.tokenize(text) for text in TEXTS]
    for name in PUBLISHED:
        batch = BertTokenizer.from_pretrained(name)(*zip(*SENTENCES), padding=True, return_tensors="pt")
        output = BertModel.from_pretrained(name).eval()(**batch)
        answers[name] = {"states": listed(output.last_hidden_state[:, :6, :8]), "pooled": listed(output.pooler_output[:, :8])}
    with open(root + "/answers.json", "w") as out:
        json.dump(answers, out, separators=(",", ":"))


def step(folder, rows, length, steps):
    """As frmlab does it, the vocabulary's logits are computed at the chosen places alone."""
    torch.set_num_threads(1)
    model = BertForMaskedLM(BertConfig.from_pretrained(folder)).train()
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)
    ids, chosen = torch.randint(5, model.config.vocab_size, (rows, length)), round(0.15 * length)
    for done in range(-2, steps):
        if done == 0:
            start = time.perf_counter()
        places = torch.rand(rows, length).argsort(1)[:, :chosen]
        states = model.bert(ids.scatter(1, places, 4), torch.ones_like(ids)).last_hidden_state
        logits = model.cls(states[torch.arange(rows)[:, None], places])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), ids.gather(1, places).flatten()).backward()
        optimizer.step()
    print((time.perf_counter() - start) / steps * 1000)


if sys.argv[1] == "step":
    step(sys.argv[2], *map(int, sys.argv[3:]))
elif sys.argv[1] == "folders":
    folders("tests/formats/tokenizers")
else:
    with open("tests/lua/bert.json", "w") as out:
        json.dump({"small": small_model("tests/formats/bert"), "real": real_data(sys.argv[2])}, out, separators=(",", ":"))
