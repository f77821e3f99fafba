import parcels


def test_parcels():
    assert parcels.is_heavy(99)
    assert parcels.is_free(99)
    assert parcels.fee(0) == 4
    assert parcels.days(True) == 1
    assert parcels.discount(1) == 0
    assert parcels.fits(50)
