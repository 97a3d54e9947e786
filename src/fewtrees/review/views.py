"""What the review page is told. static/review/types.d.ts has the same shapes."""

from typing import Any

import msgspec

from fewtrees.corpus.advice import advice_of, model_arcs_of
from fewtrees.corpus.drafts import confirmed_by_word, highlighted
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.source_base import clashes_of
from fewtrees.corpus.translations import translations
from fewtrees.corpus.treebank_file import Entry
from fewtrees.corpus.validity import tree_fault
from fewtrees.render.json_format import sentence_object
from fewtrees.render.svg import draw_lines, is_right_to_left
from fewtrees.review.catalogue import Catalogue, fingerprint
from fewtrees.review.editing.clashes import can_take
from fewtrees.review.editing.corrections import comments_of, notes_of
from fewtrees.review.learner import identity_of
from fewtrees.review.recordings import clip_of
from fewtrees.review.session import Review
from fewtrees.review.store.curve import LEAST_TREES

Json = dict[str, Any]


def sentence_view(review: Review, index: int, tab: str, width: float) -> Json:
    """Describe the sentence, and all else on the page that a change within it can alter."""
    editor = review.editor
    scheme = review.scheme()
    return {
        "name": editor.file.path.name,
        "version": editor.file.version,
        "saved": _saved(review),
        "index": index,
        "count": len(editor.file.entries),
        "sentence": _detail(review, index, width) if editor.file.entries else None,
        "can": {
            "undo": editor.history.can(tab, "undo"),
            "redo": editor.history.can(tab, "redo"),
            "suggest": bool(review.pool and editor.model),
            "audit": bool(editor.model),
        },
        "model": review.model_name,
        "unlearned": review.unlearned_arcs(),
        "unlearned_advice": review.unlearned_advice(),
        "labels": scheme.labels(),
        "ud": scheme.ud_columns,
        "relations": scheme.relations_by_tag(),
        "tags": scheme.tags_by_relation(),
    }


def stamp_of(entry: Entry) -> str:
    """Return a hash of a sentence's lines, by which an edit says what its author saw."""
    return fingerprint(entry.lines)


def summaries(catalogue: Catalogue) -> list[Json]:
    return [_summary(catalogue, index) for index in range(len(catalogue.cards))]


def suspects(review: Review) -> list[Json]:
    return [{"index": index, **msgspec.to_builtins(suspect)} for index, suspect in review.editor.suspects.all()]


def training_view(review: Review) -> Json:
    """Describe the retraining, the redrafting and the learning curve. The page asks for this every moment."""
    retrainer = review.retrainer
    return {
        "progress": retrainer.progress,
        "failure": retrainer.failure,
        "warnings": retrainer.warnings,
        "learns_at_once": review.editor.learner.learns_at_once,
        "old_drafts": review.upkeep.redrafter.missed,
        "redrafting": review.upkeep.redrafter.is_wanted,
        "curve": review.upkeep.curve,
        "least_trees": LEAST_TREES,
        "advice": review.consultation.job_view(),
        "saved": _saved(review),
    }


def _saved(review: Review) -> str:
    """Return a token that changes when the file or the model does, so that a tab knows to look again."""
    return f"{review.editor.file.status()} {review.editor.model and identity_of(review.editor.model.manifest)}"


def _summary(catalogue: Catalogue, index: int) -> Json:
    """Describe a sentence for the list at the page's side."""
    card = catalogue.cards[index]
    return {
        "key": catalogue.keys[index],
        "id": card.sent_id,
        "text": card.preview,
        "arcs": card.arcs,
        "todo": card.todo,
        "queued": card.is_queued,
        "draft": card.is_draft,
        "advised": bool(card.advice_key),
    }


def _detail(review: Review, index: int, width: float) -> Json:
    editor = review.editor
    sentence = editor.sentence(index)
    detail = sentence_object(sentence)
    confirmed = confirmed_by_word(sentence)
    for shown, word, dispute in zip(detail["words"], sentence.words, _disputes(sentence), strict=True):
        checked = sorted(confirmed[word.id - 1])
        shown |= {"feats": word.feats, "checked": checked, "notes": notes_of(word)}
        is_settled = "head" in checked and ("deprel" in checked or any(side["head"] != word.head for side in dispute))
        shown["dispute"] = [] if is_settled else dispute
    fault = tree_fault([word.head for word in sentence.words])
    clip = clip_of(sentence, review.folders)
    return detail | {
        "stamp": stamp_of(editor.file.entries[index]),
        "svg": "".join(draw_lines(sentence, width, numbered=True)),
        "rtl": is_right_to_left(sentence),
        "fault": fault and fault.message,
        "problems": [problem._asdict() for problem in review.scheme().problems(sentence)],
        "clashes": [{"message": str(clash), "can_take": can_take(clash, sentence)} for clash in clashes_of(sentence)],
        "suspects": list(editor.suspects.in_sentence(index).values()),
        "summary": _summary(editor.catalogue, index),
        "marked": bool(highlighted(sentence)),
        "stale": editor.is_stale(index),
        "own_comments": comments_of(sentence),
        "translations": translations(sentence),
        "clip": clip and {"name": clip.name, "found": bool(clip.path), "start": clip.start, "end": clip.end},
    }


def _disputes(sentence: Sentence) -> list[list[Json]]:
    """Return for each word the advice's arc and the model's, if its draft was made with advice that differs."""
    disputes: list[list[Json]] = []
    for advice, model_arc in zip(advice_of(sentence), model_arcs_of(sentence), strict=True):
        sides = {"Advice": advice, "Model": model_arc} if advice and model_arc and advice != model_arc else {}
        disputes.append([{"source": source, "head": arc.head, "deprel": arc.relation} for source, arc in sides.items()])
    return disputes
