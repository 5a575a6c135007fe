"""A small invented corpus in Chinese and English, and tiny checkpoints for it."""

import random

from gistner import Document, Entity

NAMES = {
    "zh": {"PER": ["林若川", "赵一苇", "顾青", "沈知秋"], "LOC": ["青禾县", "白沙", "云州", "落霞岛"]},
    "en": {"PER": ["Mara Quill", "Tobin", "Ilse Varga"], "LOC": ["Norwick", "East Haven", "Calder"]},
}
TEMPLATES = {
    "zh": ["{PER}|访问|{LOC}", "{LOC}|今天下雨", "记者专访|{PER}", "明天天气转晴"],
    "en": [
        "{PER}| visits |{LOC}",
        "Rain falls on |{LOC}",
        "A talk with |{PER}| today",
        "Skies clear at last",
    ],
}
# Only the body tells whether these are people or places.
AMBIGUOUS = ["长宁", "江山", "安平", "永康"]
CLUES = {"PER": "据说{}先生来了", "LOC": "据说{}市区很大"}
# A dictionary whose words overlap, so that a character can have several in one place.
WORDS = [*NAMES["zh"]["LOC"], "云", "州", "青禾", "访问", "专访", "记者", "故事"]
WORDS += ["今天", "明天", "天气", "天下", "下雨", "今天下雨", "转晴", "晴"]


def ambiguous(name, label):
    return Document(f"{name}的故事", CLUES[label].format(name), entities=[Entity(0, 2, name, label)])


def documents(count, seed):
    rng = random.Random(seed)
    return [
        ambiguous(rng.choice(AMBIGUOUS), rng.choice(list(CLUES))) if index % 3 == 0 else _templated(rng)
        for index in range(count)
    ]


def _templated(rng):
    language = rng.choice(list(NAMES))
    title, entities = "", []
    for part in rng.choice(TEMPLATES[language]).split("|"):
        if part.startswith("{"):
            label = part.strip("{}")
            part = rng.choice(NAMES[language][label])
            entities.append(Entity(len(title), len(title) + len(part), part, label))
        title += part
    return Document(title, " ; ".join(entity.text for entity in entities), entities=entities)


def as_record(document):
    entities = [{"start": e.start, "end": e.end, "label": e.label} for e in document.entities]
    return {"title": document.title, "body": document.body, "entities": entities}


def save_checkpoint(family, folder):
    """A randomly initialised encoder, with its family's kind of tokenizer."""
    import torch
    import transformers

    tokenizer = getattr(transformers, f"{family.replace('Longformer', 'Roberta')}Tokenizer")()
    texts = [document.title + " " + document.body for document in documents(200, seed=0)]
    tokenizer = tokenizer.train_new_from_iterator(texts, vocab_size=400, show_progress=False)
    tokenizer.save_pretrained(folder)
    shape = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": 66,
    }
    shape["hidden_dim" if family == "DistilBert" else "intermediate_size"] = 64
    if family == "Longformer":
        shape["attention_window"] = 32
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, initializer_range=0.1, **shape
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder
