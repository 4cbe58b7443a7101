from cutline.services.banks import banks, items
from cutline.services.banks.review.shuffling import ShuffleBank
from tests.support.sitting import refused

HEAD = "item,question,A,B,C,answer,feedback"
IN_ORDER = [
    "above,Which?,x,y,All of the above,C,",
    "these,Which?,x,y,None of these,C,",
    "pair,Which?,x,y,Only (a) and (b),C,",
    "spanish,¿Cuál?,x,y,Todas las anteriores,C,",
    "arabic,أي؟,x,y,جميع ما سبق,C,",
    "letters,Which arrow?,A,B,C,A,",
    "explained,Which?,x,y,z,A,Option A is right.",
    "truth,Is it?,True,False,,A,",
]


def shuffling(hall, bank):
    listing = hall.db.read(banks.listing, bank.id)
    return [name for name, entry in listing.items() if entry.version.item.shuffle]


def test_a_pattern_in_the_keys_is_published_after_one_shuffle(hall):
    rows = [f"Q{n},Which {n}?,w,x,y,z,A,medium" for n in range(30)]
    bank = hall.bank("\n".join(["item,question,A,B,C,D,answer,difficulty", *rows]))
    asked = {"bank_id": bank.id, "cut_scores": ["70%"]}
    assert refused(hall.publish, **asked) == "guessable_design"
    before = hall.db.read(banks.listing, bank.id)
    assert len(hall.do(ShuffleBank(bank_id=bank.id)).shuffled) == 30
    hall.publish(**asked)
    for name, entry in hall.db.read(banks.listing, bank.id).items():
        assert entry.version.marking_id == before[name].version.marking_id  # calibrations hold
    assert hall.do(ShuffleBank(bank_id=bank.id)).shuffled == []


def test_options_that_rest_on_their_order_stay_put(hall):
    bank = hall.bank("\n".join([HEAD, "plain,Which?,A cat and a dog,All birds,z,A,", *IN_ORDER]))
    done = hall.do(ShuffleBank(bank_id=bank.id))
    assert done.shuffled == shuffling(hall, bank) == ["plain"]
    assert done.kept_in_order == [row.partition(",")[0] for row in IN_ORDER]


def test_shuffling_approves_no_edit_that_was_waiting(hall):
    bank = hall.bank(f"{HEAD}\nQ1,Which?,x,y,z,A,")
    item = hall.db.read(banks.entry, bank.id, "Q1").version.item.with_key(["B"])
    review = items.ItemReview(status="draft")
    hall.db.write(items.edit, bank.id, "Q1", item, None, hall.stamp, review)
    assert hall.do(ShuffleBank(bank_id=bank.id)).drafts == ["Q1"]
    entry = hall.db.read(banks.entry, bank.id, "Q1")
    assert (entry.version.item.key, entry.draft.item.shuffle) == (("A",), True)
