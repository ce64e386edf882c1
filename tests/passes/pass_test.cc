#include "graphport/passes/pass.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graphport/tests/ir/parse.h"
#include "gtest/gtest.h"

namespace graphport::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class PassManager : public ::testing::Test {
 protected:
  static bool Rename(Model& model) {
    model.root().Rename(Named(model.root(), "y"), "z");
    return true;
  }
  static bool CloseCycle(Model& model) {
    const NodeId last = model.root().nodes()[1];
    return model.root().AddControlEdge(last, Named(model.root(), "x"));
  }
  static bool DoNothing(Model& /*model*/) { return false; }

  // The message, after checking that the model is as it was.
  std::string ErrorOf(const std::vector<Pass>& passes, const PassObserver& after_each = {}) {
    const std::string before = ToText(model_);
    const absl::Status status = RunPasses(model_, passes, after_each).status();
    EXPECT_EQ(ToText(model_), before);
    return std::string(status.message());
  }

  Model model_ = Parse("graph g { x = Input() : ?  y = Relu(x) : ?  out = Output(y) }");
  const Pass rename_{"rename", "", Rename};
  const Pass idle_{"idle", "", DoNothing};
};

TEST_F(PassManager, RunsInOrderAndShowsEachResult) {
  std::vector<std::string> seen;
  const auto results =
      RunPasses(model_, {idle_, rename_}, [&](const PassResult& result, const Model& model) {
        seen.push_back(std::string(result.name) + ": " +
                       Labels(model.root(), model.root().nodes()));
        return absl::OkStatus();
      });
  ASSERT_TRUE(results.ok());
  EXPECT_THAT(seen, ElementsAre("idle: x y out", "rename: x z out"));
  EXPECT_FALSE(results->front().changed);
  EXPECT_TRUE(results->back().changed);
  EXPECT_EQ(Labels(model_.root(), model_.root().nodes()), "x z out");
}

TEST_F(PassManager, NamesThePassThatBrokeTheGraph) {
  EXPECT_THAT(ErrorOf({rename_, {"tangle", "", CloseCycle}, idle_}),
              AllOf(StartsWith("the pass tangle broke the model"), HasSubstr("cycle")));
}

TEST_F(PassManager, AFailureUndoesEarlierPassesAndStopsLaterOnes) {
  const Pass fail{"fail", "", [](Model& model) {
                    model.root().EraseNode(Named(model.root(), "x"));
                    return absl::InvalidArgumentError("no");
                  }};
  const Pass never{"never", "", [](Model&) {
                     ADD_FAILURE();
                     return false;
                   }};
  EXPECT_EQ(ErrorOf({rename_, fail, never}), "fail: no");
}

TEST_F(PassManager, BlamesNoPassForABrokenInput) {
  CloseCycle(model_);
  EXPECT_THAT(ErrorOf({idle_}), StartsWith("before the first pass"));
}

TEST_F(PassManager, AFailedDumpUndoesThePass) {
  const auto dump = [](const PassResult&, const Model&) { return absl::InternalError("full"); };
  EXPECT_EQ(ErrorOf({rename_}, dump), "full");
}

}  // namespace
}  // namespace graphport::test
