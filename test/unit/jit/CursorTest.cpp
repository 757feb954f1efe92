//===- CursorTest.cpp - Learning and predicting calls ---------------------===//

#include "trigon/passes/calls/Cursor.h"

#include "gmock/gmock.h"

using namespace llvm;
using namespace trigon::calls;
using testing::ElementsAre;
using testing::IsEmpty;

/// `main` calls `shared`, then `x` or `y` in a loop, `shared` again and `last`.
static Automaton makeAutomaton() {
  Automaton automaton;
  for (const char *leaf : {"shared", "x", "y", "last"})
    automaton.routines[leaf].nodes[Routine::kEntry].successors = {
        Routine::kReturn};
  std::vector<Node> &nodes = automaton.routines["main"].nodes;
  nodes[Routine::kEntry].successors = {2};
  nodes.push_back({"", 0, {"shared"}, {3}});
  nodes.push_back({"", 1, {"x", "y"}, {3, 4}});
  nodes.push_back({"", 2, {"shared"}, {5}});
  nodes.push_back({"", 3, {"last"}, {Routine::kReturn}});
  return automaton;
}

static Automaton train() {
  Automaton automaton = makeAutomaton();
  for (int run = 0; run < 50; ++run) {
    Cursor cursor;
    cursor.enterFromHost(automaton, "main");
    for (auto [site, callee] : {std::pair{0, "shared"},
                                {1, "x"},
                                {1, "y"},
                                {1, "y"},
                                {2, "shared"},
                                {3, "last"}}) {
      cursor.enter(automaton, site, callee);
      cursor.leave(automaton);
    }
    cursor.leave(automaton);
  }
  return automaton;
}

static int countExact(const Automaton &automaton, Memory memory) {
  Cursor::Names expected{"main", "shared", "x", "y", "y", "shared", "last"};
  int exact = 0;
  for (uint64_t seed = 0; seed < 100; ++seed)
    exact += Cursor().predict(automaton, 20, seed, memory) == expected;
  return exact;
}

TEST(Cursor, NeedsBothStacksToPredictExactly) {
  Automaton automaton = train();
  EXPECT_GT(countExact(automaton, {}), 95);
  EXPECT_LT(countExact(automaton, {.alphaLevels = 1}), 20);
  EXPECT_LT(countExact(automaton, {.hasReturnStack = false}), 20);
}

TEST(Cursor, PredictsFirstUsesFromWhereItIs) {
  Automaton automaton = train();
  Cursor cursor;
  EXPECT_THAT(cursor.predictFirstUses(automaton),
              ElementsAre("main", "shared", "x", "y", "last"));
  cursor.enterFromHost(automaton, "main");
  cursor.enter(automaton, 2, "shared");
  for (int again = 0; again < 2; ++again)
    EXPECT_THAT(cursor.predictFirstUses(automaton), ElementsAre("last"));
}

TEST(Cursor, RecoversFromUnknownCallsAndFailures) {
  Automaton automaton = train();
  Cursor cursor;
  cursor.enterFromHost(automaton, "main");
  cursor.enter(automaton, 0, "stranger");
  cursor.enter(automaton, 77, "another");
  EXPECT_THAT(cursor.predict(automaton, 1, 0), ElementsAre("x"));
  cursor.enterFromHost(automaton, "main");
  cursor.leave(automaton);
  EXPECT_TRUE(cursor.isInHost());
}

TEST(Automaton, KeepsWeightsWhileTheCodeKeepsItsShape) {
  Automaton stored, changed = makeAutomaton();
  json::Path::Root root;
  ASSERT_TRUE(fromJSON(toJSON(train()), stored, root));
  stored.define(changed);
  EXPECT_GT(countExact(stored, {}), 95);
  changed.routines["main"].nodes[3].targets.emplace_back("z");
  stored.define(changed);
  EXPECT_THAT(Cursor().predictFirstUses(stored), ElementsAre("main"));
  EXPECT_THAT(Cursor().predictFirstUses(changed), IsEmpty());
}
