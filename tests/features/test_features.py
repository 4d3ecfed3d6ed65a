import numpy as np
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import mutual_info_score

import dragpush
from dragpush.execution.partitions import Partitions
from dragpush.features.class_statistics import ClassSummer, information_gain
from dragpush.features.corpus import count_corpus
from dragpush.features.counting import count_terms
from dragpush.features.fit import weigh_corpus
from dragpush.inputs.documents import as_texts
from dragpush.inputs.texts import Texts
from dragpush.jit.arrays import NO_ID
from dragpush.options import Options
from dragpush.sparse.id_lists import one_each
from dragpush.sparse.key_index import find, number
from tests import reference
from tests.support import saved, to_dense, to_rows


def fitted(texts, labels=None, **options):
    """The terms, the training matrix, and the matrix that the featurizer gives for those texts."""
    documents, settings = as_texts(texts), Options(**options)
    ids = labels and one_each(np.unique(labels, return_inverse=True)[1])
    weighed = weigh_corpus(count_corpus(documents, settings), ids, settings)
    rows, count, featurizer = weighed.rows, weighed.terms, weighed.featurizer()
    again = featurizer.transform(documents.block(slice(0, len(texts))))
    return featurizer.spellings(range(count)), to_dense(rows, count), to_dense(again, count)


@pytest.mark.parametrize("sublinear", [True, False])
def test_rows_are_the_papers_tfidf(tickets, sublinear):
    texts = [*tickets.texts, "", "again " * 300 + "and"]
    terms, matrix, again = fitted(texts, features="words", sublinear_tf=sublinear)
    documents = [reference.words(text) for text in texts]
    assert sorted(terms) == sorted({word for document in documents for word in document})
    assert_allclose(matrix, reference.tfidf(documents, terms, sublinear), atol=1e-6)
    assert_allclose(again, matrix, atol=1e-7)


def test_paper_features_drop_stop_words_and_add_up_stems():
    texts = ["The bill was charged, and charges recur!", "Help with my 2 orders 👍", "an order"]
    terms, matrix, again = fitted(texts, features="paper")
    documents = [["bill", "charg", "charg", "recur"], ["help", "order"], ["order"]]
    assert terms == ["bill", "charg", "recur", "help", "order"]
    assert_allclose(matrix, reference.tfidf(documents, terms, sublinear=True), atol=1e-6)
    assert_allclose(again, matrix, atol=1e-7)


def test_an_unseen_form_of_a_known_stem_counts():
    model = dragpush.train(["charged", "delivered"], ["money", "post"], features="paper")
    assert model.predict(["charging", "delivering", "the"]) == ["money", "post", None]


@pytest.mark.parametrize(
    ("language", "text", "stems"),
    [
        ("german", "Die Häuser für das Haus", ["haus"]),
        ("Russian", "Мой новый заказ и новые заказы", ["нов", "заказ"]),
    ],
)
def test_language_chooses_the_stemmer_and_the_stop_list(language, text, stems):
    assert fitted([text], features="words", language=language)[0] == stems


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_every_stemmer_copes_with_any_script(language):
    texts = ["İstanbul'da s kitaplar ΟΔΟΣ", "الكتب किताबें книги 退款 l'école ½ ـ"]
    assert dragpush.train(texts, [1, 2], language=language).predict(texts) == [1, 2]


def test_min_df_counts_documents_not_occurrences():
    terms, matrix, _ = fitted(["a a a b", "b c", "c d"], features="words", min_df=2)
    assert terms == ["b", "c"]
    assert_allclose(matrix, [[1, 0], [0.5**0.5, 0.5**0.5], [0, 1]], atol=1e-6)


def test_information_gain_is_the_mutual_information():
    random = np.random.default_rng(0)
    present, labels = random.random((90, 25)) < np.linspace(0, 1, 25), random.integers(0, 4, 90)
    shelf = Partitions([to_rows(present[:40]), to_rows(present[40:])].__getitem__, [40, 50])
    totals = ClassSummer(4, 25, True, 1000).over(lambda rows: rows, shelf, one_each(labels))
    gain = information_gain(*totals, 25)
    assert_allclose(gain, [mutual_info_score(labels, term) for term in present.T], atol=1e-12)


def test_max_features_keeps_telling_terms_not_frequent_ones():
    texts = ["the cat sat", "the cat ran", "the dog sat", "the dog ran"]
    assert fitted(texts, list("ccdd"), features="words", max_features=2)[0] == ["cat", "dog"]


@pytest.mark.parametrize("options", [{}, {"features": "paper", "min_df": 2, "max_features": 300}])
def test_block_size_does_not_change_the_model(tickets, options, monkeypatch, tmp_path):
    whole = saved(dragpush.train(*tickets, **options), tmp_path)
    spans = Texts.spans
    monkeypatch.setattr(Texts, "spans", lambda texts, *_, **__: spans(texts, 700))
    assert saved(dragpush.train(*tickets, **options), tmp_path) == whole


@given(st.lists(st.integers(0, 300), max_size=900))
def test_keys_are_numbered_by_first_appearance_even_when_they_collide(values):
    keys = np.array(values, np.uint64) << np.uint64(20)  # every one wants slot 0
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    index, ids, firsts = number(keys, 0)
    assert ids.tolist() == [places[value] for value in values]
    assert firsts.tolist() == [values.index(value) for value in places]
    asked = np.arange(302, dtype=np.uint64) << np.uint64(20)
    assert find(index, asked).tolist() == [places.get(value, NO_ID) for value in range(302)]


@given(st.lists(st.lists(st.sampled_from([0, 1, 64, 8192, 16384, NO_ID])), min_size=1))
def test_counts_are_right_when_terms_collide(documents):
    offsets = np.cumsum([0, *map(len, documents)])
    rows = count_terms(offsets, np.array([t for terms in documents for t in terms], np.uint32))
    for terms, start, stop in zip(documents, rows.offsets[:-1], rows.offsets[1:], strict=True):
        counts = list(zip(rows.terms[start:stop], rows.values[start:stop], strict=True))
        assert counts == [(t, terms.count(t)) for t in dict.fromkeys(terms) if t != NO_ID]


@pytest.mark.parametrize("repeats", [1, 4], ids=["short", "long"])
def test_auto_features_follow_their_definition(tickets, repeats):
    texts = [" ".join(tickets.texts[row : row + repeats]) for row in range(0, 200, 2)]
    labels, long = tickets.labels[:200:2], repeats > 1
    terms, matrix, again = fitted(texts, labels, features="auto")
    expected_terms, expected = reference.auto_features(texts, labels, long)
    assert sorted(terms) == sorted(expected_terms)
    assert_allclose(matrix, expected[:, [expected_terms.index(term) for term in terms]], atol=1e-4)
    assert_allclose(again, matrix, atol=1e-6)


@pytest.mark.parametrize("options", [{"min_df": 3}, {"max_features": 200}, {"language": "english"}])
def test_auto_features_survive_selection_and_stemming(tickets, options):
    terms, matrix, again = fitted(*tickets, features="auto", **options)
    assert len(terms) == options.get("max_features", len(set(terms)))
    assert any(" " in term for term in terms)
    assert_allclose(again, matrix, atol=1e-6)


def test_alphabets_without_spaces_get_runs_of_three():
    terms = fitted(["กขคง 中文字", "กขค 中文字"], ["a", "b"], features="auto")[0]
    assert {"กขค", "ก ข", "中 文", "<s> ก", "字 </s>"} <= set(terms)
    assert not {"ขคง", "中文字"} & set(terms)


def test_a_misspelled_word_is_known_by_its_pieces(model):
    assert model.predict(["passwordd", "deliverey"]) == ["account", "shipping"]
