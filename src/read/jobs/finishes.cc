// The lines with which a job says that it has done all its work. A false finish hides a failure, while a missed one
// only leaves a job inconclusive, so whatever may be the end of a part is refused.
#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "knowledge/matcher.h"
#include "read/jobs/dialect.h"
#include "read/jobs/exits.h"

namespace faultline {
namespace {

// Printed by one program each, and only at a good end. Long reports follow these, so they are looked for everywhere.
constexpr std::array kClosingKeywords = std::to_array<std::string_view>({
    "'train_runtime':",                           // Transformers
    "`Trainer.fit` stopped",                      // Lightning
    "[after training is done]",                   // Megatron
    "worker group successfully finished",         // torchrun
    " exits successfully.",                       // DeepSpeed
    R"("key": "run_stop")",                       // MLPerf
    "Final validation metrics",                   // verl
    "Total wall time: ",                          // LAMMPS
    "General timing and accounting information",  // VASP
    "Figure of Merit",                            // AMG
    "Figure Of Merit",                            // Quicksilver
});

// The same, among a log's last lines. A network benchmark's is not here: it ends alike on a sick network, and only its
// figures tell.
constexpr std::array kClosingLines = std::to_array<std::string_view>({
    "***** train metrics *****",             // Transformers
    " epochs completed in ",                 // Ultralytics
    "done training in ",                     // fairseq
    "*** Best metric: ",                     // timm
    "Run stats:",                            // TensorFlow's models
    ", error=None, path=",                   // Ray Train's result
    "= Serving Benchmark Result =",          // vLLM, SGLang
    "End of Tests.",                         // HPL
    "Grind time (us/z/c)",                   // LULESH
    "Final Resid Norm: ",                    // miniFE
    "GROMACS reminds you",                   // GROMACS
    "Finished mdrun on ",                    // GROMACS
    "SUCCESS COMPLETE ",                     // WRF
    "JOB DONE.",                             // Quantum ESPRESSO
    "reached required accuracy - stopping",  // VASP
    "PROGRAM ENDED AT",                      // CP2K
    "Normal termination of Gaussian",        // Gaussian
    "ORCA TERMINATED NORMALLY",              // ORCA
    "Total times  cpu:",                     // NWChem
    ">> End of run:",                        // SIESTA
    "] End of program",                      // NAMD
    "Finalising parallel run",               // OpenFOAM
    "Average Times      n_steps:",           // Cholla
});

// What follows may also be printed by a script, or by a server, after the program in it has failed.
const Pattern kSaysFinished(
    R"((?i)(?:^|[\]:|>] |- )[^\w"'+]*(?:)"
    R"((?:(?:the|all|model|distributed|ddp|sft|lora) )?(?:(?:pre-?)?training|train|fine-?tuning|simulation|calculation)"
    R"(|computation|benchmark|experiment)s?(?: (?:run|job|process|loop))?(?: (?:is|has|has been|was))?(?: successfully)?)"
    R"( (?:finished|completed?|done|over|ended|succeeded)|(?:finished|completed|done|end(?: of)?) (?:training|train|simulation))"
    R"(|(?:job|run|program|script|application) (?:(?:finished|completed|ended|terminated) (?:successfully|normally))"
    R"(|'\S+' succeeded)|all done|normal termination)(?:[^\w ]*$|[!.,:] | [^\w]| (?:in|at|after|on|successfully)\b))"
    R"(|(?:^|[\]:|>] |- )\W*(?:(?:total|final) (?:training|wall|wall[- ]?clock|simulation|execution) (?:time|duration))"
    R"(|experiment took)\b\D{0,12}\d|^training time \d+:\d\d:\d\d$|^\W*(?:模型)?训练(?:已|全部)?(?:完成|结束))"
    R"(|Application shutdown complete|W&B process to finish.*\(success\)|Verification += +SUCCESSFUL)"
    R"(|^Successfully completed\.$|^State: COMPLETED|^\W*(?:job )?exit[ _]?(?:code|status) *[:=] *0(?::0)? *$)"
    R"(|bootstrap is exiting with exit code 0".*bootstrap/run|(?:^process finished|^(?:job|container|training) (?:\S+ )?(?:exited|finished|completed)))"
    R"( with (?:exit )?(?:code|status):? 0\b|"name":"complete","context":\{"status":0\})");

const Pattern kOfAPart(
    R"((?i)(?:epoch|step|iter|fold|stage|phase|round|trial|task|shard|layer|seed|token\w*|warm-?up|vocab\w*|bpe|data\w*))"
    R"(\b.*(?:train|simulation|calculation|computation|benchmark|experiment|all done))"
    R"(|\b(?:for|of|on|in) (?:epoch|fold|stage|phase|round|trial|task|layer|seed|token|warm)|\b(?:not|until|when|if|will)\b)"
    R"(|\b(?:errors?|failed|starting|next)\b)");

// In a job that trains, these end only one of its evaluations.
const Pattern kSaysEvaluated(
    R"((?i)^\W*(?:evaluation|testing|inference|prediction) (?:is )?(?:finished|completed?|done)(?:$|[!.,]| in \d))");

// Says enough only as the very next thing after a step.
const Pattern kSaysDone(R"((?i)^\W*(?:done|finished|completed?)(?:\W*$| in \d))");

class Finishes final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = trim(line.body.substr(0, 400));
    if (line.level.starts_with('E') || body.starts_with('+') || !is_finish(line, body, sink)) return false;
    sink.add(life_of(line, line.who, Change::kFinished));
    return true;
  }

 private:
  bool is_finish(const LogLine& line, std::string_view body, const FactSink& sink) {
    const auto is_there = [&](std::string_view words) { return contains(body, words); };
    if (std::ranges::any_of(kClosingKeywords, is_there)) return true;
    if (line.is_near_end && std::ranges::any_of(kClosingLines, is_there)) return true;
    if (line.follows_failure) return false;
    if (kSaysFinished.search(body)) return !kOfAPart.search(body);
    if (!line.is_near_end) return false;
    if (sink.steps() == 0) return kSaysEvaluated.search(body).has_value();
    if (std::exchange(steps_, sink.steps()) != sink.steps()) step_line_ = line.number;
    // If it was said before, it ends a round.
    return kSaysDone.search(body) && ++times_done_ == 1 && line.number == step_line_ + 1;
  }

  std::int64_t steps_ = 0;
  std::int64_t step_line_ = -1;
  int times_done_ = 0;
};

}  // namespace

DialectKind finishes() {
  DialectKind kind{
      .sources = {Source::kService},
      .keywords = {"raining finished", "raining complete", "raining Complete", "raining done", "inished training",
                   "inished Training", "Successfully completed.", "bootstrap is exiting"},
      .reads_last_lines = true,
      .make = make_dialect<Finishes>};
  kind.keywords.insert(kind.keywords.end(), kClosingKeywords.begin(), kClosingKeywords.end());
  return kind;
}

}  // namespace faultline
