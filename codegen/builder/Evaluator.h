//===- Evaluator.h - Inlining the user's code into kernels ------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_BUILDER_EVALUATOR_H
#define TRIGON_CODEGEN_BUILDER_EVALUATOR_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon {

/// The accumulators of a `trigon.fold`.
constexpr int64_t kFoldAccumulators = 16;

/// What a scalar of the user's code is in each lane. A scalar Val is the same
/// in all of them, or if `isConsecutive` rises by one from lane to lane.
struct Lanes {
  Lanes() = default;
  Lanes(Val value) : value(value) {}
  static Lanes consecutive(Val first) {
    Lanes lanes(first);
    lanes.isConsecutive = true;
    return lanes;
  }

  bool isUniform() const { return !isConsecutive && !value.isVector(); }
  /// As a vector, or as a scalar if `count` is 1.
  Val widen(int64_t count) const;

  Val value;
  bool isConsecutive = false;
};

/// Which lanes run. At least one must, and a null mask means all.
struct Activity {
  int64_t lanes = 1;
  Val mask;
};

/// Where a formula finds one of its two rows. The row is passed as its offset
/// from `data`, so that lanes and replicas can each have their own.
struct RowStorage {
  Ptr data;
  Val extent;
  bool isUnsigned = false;
  /// The offset of element k from the row's start; k itself if null.
  std::function<Val(Val k)> place = nullptr;
  /// If set, reads the elements from k on for a fold of the kind `Vector`.
  std::function<Val(Val row, Val k)> readVector = nullptr;
};

/// How a fold keeps its one order when the lanes are not otherwise in use.
/// Inside another fold, or with several lanes unless `Unrolled`, it is
/// `Serial`.
struct FoldSchedule {
  enum Kind : uint8_t {
    /// The accumulators are the lanes of a vector.
    Vector,
    /// One accumulator after the other, each with a stride of 16.
    Serial,
    /// A variable for each accumulator, and no loop for up to 16 terms.
    Unrolled,
    /// Sixteen threads that evaluate the same pair own one accumulator each.
    Shared,
  };
  Kind kind = Vector;
  /// For `Shared`: this thread's accumulator, as an `index`, and the value of
  /// the thread whose accumulator's number differs in the given bit.
  Val accumulator = {};
  std::function<Val(Val value, int64_t bit)> exchange = nullptr;
};

/// Emits the regions of an op at given arguments. Scalar code becomes vector
/// code where lanes differ; control flow that differs runs lane by lane.
///
/// Several replicas of a region can run in lock step. They share their loops
/// and every value whose inputs are equal, which is what makes a register tile.
class Evaluator {
public:
  using Arguments = llvm::SmallVector<Lanes, 4>;
  using Results = llvm::SmallVector<Val, 2>;

  /// Takes the addresses of the arrays that the regions of `op` read, and so
  /// must be made on the host.
  Evaluator(KernelBuilder &b, mlir::Operation *op);

  /// Says how the formula's arguments are stored, until it is called again.
  void bindRows(mlir::Region &formula, const RowStorage &queries,
                const RowStorage &points);
  void setFoldSchedule(FoldSchedule other) { schedule = std::move(other); }

  /// The yielded values, each with `activity.lanes` lanes.
  Results evaluate(mlir::Region &region, llvm::ArrayRef<Lanes> arguments,
                   const Activity &activity = {});
  llvm::SmallVector<Results> evaluateAll(mlir::Region &region,
                                         llvm::ArrayRef<Arguments> replicas,
                                         const Activity &activity = {});

  /// Whether `region` is better off with its lanes left to its folds.
  static bool hasFold(mlir::Region &region);

private:
  /// The values of one replica.
  using Frame = llvm::DenseMap<mlir::Value, Lanes>;
  using Frames = llvm::ArrayRef<Frame *>;

  Lanes lookup(const Frame &frame, mlir::Value value);
  llvm::SmallVector<Var> declareResults(mlir::Operation *op, int64_t lanes);
  void assign(llvm::ArrayRef<Var> variables, mlir::ValueRange values,
              const Frame &frame, int64_t lanes);

  Frame *findTwin(mlir::Operation *op, const Frame &frame, Frames others);
  void emitBlock(mlir::Block &block, Frames frames, const Activity &activity,
                 llvm::function_ref<void(size_t)> afterReplica = nullptr);
  void emitOp(mlir::Operation *op, Frame &frame, const Activity &activity);
  Lanes emitElementwise(mlir::Operation *op, const Frame &frame,
                        const Activity &activity);
  Val emitLoad(mlir::Operation *op, const Frame &frame,
               const Activity &activity);
  Val emitDim(mlir::Operation *op, const Frame &frame);
  void emitIf(mlir::scf::IfOp op, Frame &frame, const Activity &activity);
  void emitFor(mlir::scf::ForOp op, Frame &frame, const Activity &activity);
  void emitWhile(mlir::scf::WhileOp op, Frame &frame);
  void emitLaneByLane(mlir::Operation *op, Frame &frame,
                      const Activity &activity);
  /// Whether any value that `op` or its regions take differs between lanes.
  bool varies(mlir::Operation *op, const Frame &frame);

  class Fold;
  void emitFold(FoldOp op, Frames frames, const Activity &activity);

  KernelBuilder &b;
  llvm::DenseMap<mlir::Value, Array> arrays;
  llvm::DenseMap<mlir::Value, RowStorage> rows;
  FoldSchedule schedule;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_EVALUATOR_H
