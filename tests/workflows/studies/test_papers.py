import pytest

from cutline.workflows.studies import glas_vos, rudner_guo


def test_rudner_and_guos_findings_come_out():
    study = rudner_guo.rerun(pools=2, examinees=120)
    means = {
        (row.model, row.pool, row.pilot): sum(cell.accuracy for cell in row.cells) / 5
        for row in study.table_4 + study.table_5
    }
    assert means["MDT", 600, None] == pytest.approx(0.785, abs=0.05)
    assert means["IRT", 600, None] == pytest.approx(0.711, abs=0.05)
    assert means["MDT", 200, 100] == pytest.approx(0.708, abs=0.05)
    assert [cell.paper for cell in study.table_5[0].cells] == [0.646, 0.688, 0.703, 0.721, 0.741]


def test_glas_and_voss_adaptive_test_beats_the_exact_sequential_one():
    sequential = glas_vos.run_row(6, 4, "sequential", examinees=20)
    adaptive = glas_vos.run_row(6, 4, "adaptive", examinees=1000)
    assert sequential.loss == pytest.approx(0.152, abs=0.005)
    assert adaptive.loss < sequential.loss
    assert (sequential.paper.loss, adaptive.paper.loss) == (0.1570, 0.1377)


def test_ignoring_the_dimensions_of_a_conjunctive_test_passes_the_wrong_people():
    row = glas_vos.run_row(8, 32, "fixed", examinees=4000)
    assert row.accuracy == pytest.approx(0.801, abs=0.02)
    assert (row.pattern[0][1], row.pattern[1][0]) == pytest.approx((0.169, 0.030), abs=0.02)
