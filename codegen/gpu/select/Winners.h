//===- Winners.h - Writing the entries that are chosen ----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_WINNERS_H
#define TRIGON_CODEGEN_GPU_SELECT_WINNERS_H

#include "trigon/codegen/gpu/select/Digits.h"

namespace trigon::cuda {

/// Appends a warp's entries to a list whose end other warps share.
class Writer {
public:
  /// What each atomic addition reserves room for.
  enum Batch : uint8_t { Entry, Step, Buffer };

  Writer(const Thread &thread, const List &target, const Ptr &end, Batch batch);

  void write(const Tile &tile, const Val &slots);
  /// Empties the buffer.
  void flush();

private:
  const Thread &thread;
  List target, buffer;
  Ptr end;
  Batch batch;
  Var buffered;
};

/// The result: k entries for each row.
struct Winners {
  mlir::Type getElementType() const { return lists.values.getElementType(); }
  List getList(const Val &row) const { return lists + row * k; }
  /// The range that a selection starts from.
  Range getWholeRange(const Val &length) const;

  /// A block writes the entries up to the end of a settled range, after the
  /// `written` that the row has.
  void collect(const Team &team, const Val &row, Scan scan, const Range &cut,
               const Val &written) const;
  /// On the host: a block picks the winners of each of `rows` lists of `length`
  /// entries, which may hold padding. No index reaches `columns`.
  void selectFrom(const List &entries, const Val &rows, const Val &length,
                  const Val &columns) const;
  /// Fills a row from its `found` entries on.
  void pad(const Team &team, const Val &row, const Val &found) const;

  Direction direction;
  List lists;
  Val k;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_WINNERS_H
