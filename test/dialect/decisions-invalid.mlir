// RUN: trigon-opt %s --split-input-file --verify-diagnostics

func.func @escapes(%n: f64) -> f64 {
  // expected-error @below {{may only be used by 'trigon.decide'}}
  %size = trigon.features ["size"] costs [0.0] -> f64 {
  ^bb0(%cost: f64):
    trigon.yield %n : f64
  }
  return %size : f64
}

// -----

func.func @plain_number(%n: f64, %first: index) {
  // expected-error @below {{takes its features from 'trigon.features'}}
  %v = trigon.decide "d" of "f" among ["a"] from(%n) parameters [] model {
    trigon.yield %first : index
  }
  return
}

// -----

func.func @no_values(%first: index) {
  // expected-error @below {{needs each parameter's name, values and variants}}
  %v, %p = trigon.decide "d" of "f" among ["a"] from() -> index
      parameters [{name = "p"}] model {
    trigon.yield %first, %first : index, index
  }
  return
}

// -----

func.func @unnamed(%n: f64, %first: index) {
  // expected-error @below {{needs a name for each feature}}
  %v = trigon.observe "d" %first because "why" seen [](%n)
  return
}
