"""Programs that use Trigon. Run one from the checkout: python -m examples.fashion_mnist"""
