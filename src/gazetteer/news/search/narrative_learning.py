"""Learns a narrative from its labels, and scores every article of its topic."""

from typing import NamedTuple

import numpy as np
import polars as pl

from gazetteer.core.models.embeddings import Embedder
from gazetteer.news.analysis.claim_classifier import Features, classify, smoothed
from gazetteer.news.analysis.word_matrix import Numbers, in_random_order, tf_idf
from gazetteer.news.labels.label_store import article_ids
from gazetteer.news.search.meaning_filter import nearness_to
from gazetteer.news.search.narrative_filter import Classified, Taught
from gazetteer.news.search.topic_headlines import headlines_of

#: In a larger topic, the model reads only the headlines that may be near the claim.
_MOST_READ = 30_000
#: The time to learn grows with the cube of this. The newest labels are taken.
_MOST_LABELS = 3000
_SCHEMA = {"url": pl.String, "headline": pl.String, "label": pl.Boolean, "is_random": pl.Boolean}


class TopicScores(NamedTuple):
    #: The topic's `id`, `headline`, `score`, `is_judged`, `label` and `is_random`.
    articles: pl.DataFrame
    cut: float


def scored(taught: Taught) -> TopicScores:
    return taught.topic.remembered(("scores", taught.key), lambda: _score(taught))


def classified(taught: Taught) -> Classified:
    articles, cut = scored(taught)
    articles = articles.with_columns(is_taken=pl.col("score") >= cut)
    sample = articles.filter("is_random")
    cells = [(True, True), (True, False), (False, True), (False, False)]
    return Classified(
        taken=articles.filter(pl.col("label").is_null(), "is_taken")["id"].to_list(),
        yes=articles.filter(label=True)["id"].to_list(),
        no=articles.filter(label=False)["id"].to_list(),
        confusion=[sample.filter(is_taken=taken, label=label).height for taken, label in cells],
    )


def _score(taught: Taught) -> TopicScores:
    topic, rule = taught.topic, taught.narrative.rule
    headlines = topic.remembered("headlines", lambda: headlines_of(topic))
    judged = pl.DataFrame(taught.judged, _SCHEMA, orient="row")
    with topic.home.read() as connection:
        ids = pl.Series(article_ids(connection, judged["url"].to_list()), dtype=pl.Int64)
    judged = judged.with_columns(id=ids, is_judged=True).with_row_index("age")
    articles = headlines.join(
        judged.drop("url", "headline").unique("id", keep="last"),
        on="id",
        how="left",
        maintain_order="left",
    ).with_columns(pl.col("is_judged", "is_random").fill_null(False))
    if rule or articles.is_empty():
        is_taken = pl.col("id").is_in(topic.within(rule).ids())
        return TopicScores(articles.with_columns(score=is_taken.cast(pl.Float64)), 0.5)

    # Labels from outside the topic teach too, as do those of articles that are gone.
    outside = judged.join(headlines, on="id", how="anti").drop_nulls("label").sort("age")
    rows = pl.concat(part.select("headline", "label", "age") for part in (articles, outside))
    labelled = rows.with_row_index("row").drop_nulls("label").sort("age").tail(_MOST_LABELS)
    others = (*outside["headline"], taught.narrative.claim)
    chance = in_random_order(articles["id"].to_numpy())
    features = topic.remembered(
        ("features", others, taught.model), lambda: _features(taught, headlines, others, chance)
    )
    scores, cut = classify(
        features, labelled["row"].to_numpy().astype(int), labelled["label"].to_numpy(), chance
    )
    return TopicScores(articles.with_columns(score=pl.Series(scores[: articles.height])), cut)


def _features(
    taught: Taught, headlines: pl.DataFrame, others: tuple[str, ...], chance: Numbers
) -> Features:
    texts = pl.concat([headlines["headline"], pl.Series(others)])
    if taught.model is None:
        return Features(tf_idf(texts), None)
    embedder = Embedder(taught.topic.home)
    is_read = np.ones(len(texts), bool)
    if headlines.height > _MOST_READ:
        is_read[: headlines.height] = ~np.isnan(nearness_to(embedder, others[-1], headlines))
    read = embedder.embed(texts.filter(is_read).to_list())
    vectors = np.zeros((len(texts), read.shape[1]), np.float32)
    vectors[is_read] = read
    return Features(tf_idf(texts), smoothed(vectors, chance[is_read[chance]]))
