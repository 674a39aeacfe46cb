// Writes a report as HTML. The page is complete without its script, which adds
// colours and the view in program order.

#include "Report/Report.h"
#include "TileDialect/Support/Target.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::report;

#include "Report/Assets.inc"

/// A cell shows this many lines, and folds the rest.
constexpr size_t kOpenLines = 4;
constexpr int64_t kMaxRegisters = 255;

std::string report::escape(StringRef text) {
  std::string html;
  llvm::raw_string_ostream stream(html);
  llvm::printHTMLEscaped(llvm::json::isUTF8(text) ? text.str()
                                                  : llvm::json::fixUTF8(text),
                         stream);
  return html;
}

static StringRef getKindName(CompileRemark::Kind kind) {
  constexpr StringLiteral kNames[] = {"passed", "missed", "failure",
                                      "analysis"};
  return kNames[llvm::to_underlying(kind)];
}

static Position getOrigin(const CompileRemark &remark) {
  return remark.line > 0 ? Position{remark.file, remark.line} : Position();
}

/// `ld.global` for `@%p1 ld.global.v4.b32 ...`; empty for a label or directive.
static StringRef getInstruction(StringRef line) {
  auto [word, rest] = llvm::getToken(line);
  if (word.starts_with("@"))
    word = llvm::getToken(rest).first;
  if (word.empty() || !llvm::isLower(word.front()))
    return "";
  return word.take_front(word.find('.', word.find('.') + 1)).rtrim(';');
}

/// Whether a reader looks for it: it multiplies matrices, moves data or waits.
static bool isNotable(StringRef instruction) {
  return llvm::is_contained({"wgmma", "mma", "cp", "ld", "st", "ldmatrix",
                             "stmatrix", "atom", "red", "bar", "mbarrier",
                             "shfl", "call"},
                            instruction.split('.').first);
}

namespace {
/// The numbers of a listing's lines, by the position that they came from.
using LinesByOrigin = std::map<Position, std::vector<size_t>>;

class Page {
public:
  explicit Page(const Report &report);
  std::string write();

private:
  std::string getAnchor(const Position &position) const;
  Link getLink(const Position &position) const;
  void writeLink(const Position &position);
  void writeGauge(StringRef label, int64_t value, int64_t most,
                  const std::string &note);
  void writeWarps(const KernelPlan &plan);
  void writeKernel(const KernelPlan &plan);
  void writeRemarks();
  void writeLoops();
  void writeFoldSummary(const Listing &listing, ArrayRef<size_t> folded);
  void writeCell(const Listing &listing, const Position &position);
  void writeRow(const Position &position, StringRef text);
  void writeCode();

  const Report &report;
  std::map<const Listing *, LinesByOrigin> origins;
  std::map<Position, std::vector<const CompileRemark *>> remarksAt;
  std::map<std::string, size_t> fileNumbers;
  std::string html;
  llvm::raw_string_ostream out{html};
};
} // namespace

Page::Page(const Report &report) : report(report) {
  auto index = [&](const Listing &listing) {
    for (auto [number, line] : llvm::enumerate(listing.lines))
      origins[&listing][line.origin].push_back(number);
  };
  llvm::for_each(report.stages, index);
  index(report.ptx);
  for (const CompileRemark &remark : report.remarks)
    remarksAt[getOrigin(remark)].push_back(&remark);
  for (auto [number, file] : llvm::enumerate(report.sources))
    fileNumbers[file.name] = number;
}

std::string Page::getAnchor(const Position &position) const {
  auto file = fileNumbers.find(position.file);
  if (position.line == 0 || file == fileNumbers.end())
    return "nowhere";
  return llvm::formatv("f{0}-{1}", file->second, position.line);
}

Link Page::getLink(const Position &position) const {
  if (position.line == 0)
    return {getAnchor(position)};
  return {getAnchor(position),
          (report.sources.size() > 1
               ? escape(llvm::sys::path::filename(position.file)) + ":"
               : "line ") +
              std::to_string(position.line)};
}

void Page::writeLink(const Position &position) {
  if (Link link = getLink(position); !link.text.empty())
    out << "<a href='#" << link.anchor << "'>" << link.text << "</a>";
}

void Page::writeGauge(StringRef label, int64_t value, int64_t most,
                      const std::string &note) {
  out << llvm::formatv("<div class=figure><dt>{0}<dd><b>{1:N}</b> {2}", label,
                       value, note);
  if (most > 0)
    out << llvm::formatv("<meter aria-label='{0}' value={1} max={2}></meter>",
                         label, value, most);
  out << "</div>\n";
}

void Page::writeWarps(const KernelPlan &plan) {
  out << "<div class=figure><dt>Warps<dd><b>" << plan.threads / kWarpSize
      << "</b> in a block of " << plan.threads << " threads";
  for (const KernelPlan::Role &role : plan.roles) {
    out << "<div class='role " << role.name << "'><span class=boxes>";
    for (int64_t warp = 0; warp < role.warps; ++warp)
      out << "<i></i>";
    out << "</span> " << role.warps << " " << role.name;
    if (role.registers > 0)
      out << ", with " << role.registers << " registers";
    out << "</div>";
  }
  out << "</div>\n";
}

void Page::writeKernel(const KernelPlan &plan) {
  const KernelResources &used = plan.resources;
  out << "<section class=kernel><h2>" << escape(used.kernel) << "</h2><dl>";
  writeWarps(plan);
  writeGauge("Registers", used.registers, kMaxRegisters,
             used.spillStoreBytes > 0
                 ? llvm::formatv("a thread; <em>spills {0:N} bytes</em>",
                                 used.spillStoreBytes)
                       .str()
                 : "a thread; no spills");
  writeGauge("Shared memory", plan.sharedBytes, plan.sharedBudget,
             plan.sharedBudget > 0
                 ? llvm::formatv("bytes of {0:N}", plan.sharedBudget).str()
                 : "bytes");
  out << "</dl>";
  if (!plan.steps.empty()) {
    out << "<div class=scroll><table class=plan><thead><tr><th>Source<th>Step"
           "<th>Done by<th>Stages<tbody>\n";
    for (const KernelPlan::Step &step : plan.steps) {
      out << "<tr><td>";
      writeLink(step.origin);
      out << "<td>" << escape(step.what) << "<td>" << escape(step.how) << "<td>"
          << (step.stages > 0 ? std::to_string(step.stages) : "") << "\n";
    }
    out << "</table></div>";
  }
  out << "</section>\n";
}

void Page::writeRemarks() {
  out << "<section id=remarks><div class=bar><h2>Remarks</h2><label><input "
         "type=checkbox id=only-missed> Only what was missed</label></div>"
         "<div class=scroll><table><thead><tr><th>Source<th>Kind<th>Decision"
         "<th>Pass<tbody>\n";
  for (const CompileRemark &remark : report.remarks) {
    StringRef kind = getKindName(remark.kind);
    out << "<tr class=" << kind << "><td>";
    writeLink(getOrigin(remark));
    out << "<td><span class=kind>" << kind << "</span><td class=message>";
    if (report.kernels.size() > 1 && !remark.kernel.empty())
      out << "<b>" << escape(remark.kernel) << ":</b> ";
    out << escape(remark.message) << "<td class=pass>" << escape(remark.pass)
        << "\n";
  }
  out << "</table></div></section>\n";
}

void Page::writeLoops() {
  if (llvm::all_of(report.kernels,
                   [](const KernelPlan &plan) { return plan.loops.empty(); }))
    return;
  out << "<section id=loops><div class=bar><h2>Pipelined loops</h2><span>Two "
         "iterations of the steady state. The times are the scheduler's "
         "estimates, not measurements.</span></div>\n";
  for (const KernelPlan &plan : report.kernels) {
    for (const LoopChart &chart : plan.loops) {
      out << "<details class=loop" << (chart.hasInnerLoop ? "" : " open")
          << "><summary><b>" << escape(plan.resources.kernel) << "</b>, "
          << (chart.hasInnerLoop ? "outer loop" : "loop")
          << (chart.origin.line > 0 ? " at " : "");
      writeLink(chart.origin);
      out << llvm::formatv(": about {0:N} cycles an iteration, bound by {1}",
                           std::llround(chart.cycles), chart.bound);
      if (chart.pingPongs)
        out << "; the warp groups ping-pong";
      if (chart.blocks > 1)
        out << "; one of " << chart.blocks << " blocks on an SM";
      out << "</summary>";
      drawLoop(out, chart,
               [&](const Position &position) { return getLink(position); });
      out << "</details>\n";
    }
  }
  out << "<p>A warp group's bar has the colour of the unit that its op needs "
         "most, or is grey for a wait. The strip below has its MMAs in flight. "
         "A unit has a lane for each role that uses it, and a bar includes the "
         "time in its queue.</section>\n";
}

void Page::writeFoldSummary(const Listing &listing, ArrayRef<size_t> folded) {
  constexpr size_t kNamedInstructions = 4;
  out << "<summary>" << folded.size() << " more";
  llvm::MapVector<StringRef, int64_t> counts;
  if (&listing == &report.ptx)
    for (size_t number : folded)
      ++counts[getInstruction(listing.lines[number].text)];
  counts.erase("");
  auto commonest = counts.takeVector();
  auto getRank = [](const auto &entry) {
    return std::tuple(!isNotable(entry.first), -entry.second, entry.first);
  };
  llvm::sort(commonest, [&](const auto &one, const auto &other) {
    return getRank(one) < getRank(other);
  });
  llvm::ListSeparator comma;
  out << (commonest.empty() ? "" : ": ");
  for (auto [name, count] : ArrayRef(commonest).take_front(kNamedInstructions))
    out << comma << count << " " << escape(name);
  out << "</summary>";
}

void Page::writeCell(const Listing &listing, const Position &position) {
  auto writeLines = [&](ArrayRef<size_t> numbers) {
    for (size_t number : numbers) {
      StringRef text = listing.lines[number].text;
      size_t indent = text.size() - text.ltrim().size();
      out << "<code data-at=" << number + 1 << " style=--indent:" << indent
          << ">" << escape(text.ltrim()) << "</code>\n";
    }
  };
  ArrayRef<size_t> numbers = origins[&listing][position];
  // A fold takes a line itself.
  size_t open = numbers.size() > kOpenLines + 1 ? kOpenLines : numbers.size();
  writeLines(numbers.take_front(open));
  if (open == numbers.size())
    return;
  out << "<details>";
  writeFoldSummary(listing, numbers.drop_front(open));
  writeLines(numbers.drop_front(open));
  out << "</details>";
}

void Page::writeRow(const Position &position, StringRef text) {
  std::string anchor = getAnchor(position);
  out << "<tr id=" << anchor << "><th scope=row>";
  if (position.line > 0)
    out << "<a href='#" << anchor << "'>" << position.line << "</a>";
  out << "<td class=source><code>" << escape(text) << "</code>";
  for (const CompileRemark *remark : remarksAt[position])
    out << "<p class='note " << getKindName(remark->kind) << "'>"
        << escape(remark->message) << "</p>";
  out << "<td class=ir>";
  for (auto [number, stage] : llvm::enumerate(report.stages)) {
    out << "<div data-stage=" << number << (number > 0 ? " hidden>" : ">");
    writeCell(stage, position);
    out << "</div>";
  }
  out << "<td class=ptx>";
  writeCell(report.ptx, position);
  out << "\n";
}

void Page::writeCode() {
  out << "<section id=code><div class=bar><h2>Code</h2>"
         "<fieldset aria-label=View hidden>"
         "<label><input type=radio name=view value=lines checked>"
         "By source line</label>"
         "<label><input type=radio name=view value=order>"
         "In program order</label></fieldset>"
         "<fieldset aria-label=Stage hidden>";
  for (auto [number, stage] : llvm::enumerate(report.stages))
    out << "<label><input type=radio name=stage value=" << number
        << (number == 0 ? " checked>" : ">") << escape(stage.title)
        << "</label>";
  out << "</fieldset></div><table id=lines><colgroup><col class=numbers><col>"
         "<col><col></colgroup><thead><tr><th><th>Source<th>IR<th>PTX\n";
  for (const SourceFile &file : report.sources) {
    out << "<tbody><tr class=file><th colspan=4>" << escape(file.name);
    if (!file.problem.empty())
      out << " <em>" << escape(file.problem) << "</em>";
    unsigned next = file.lines.begin()->first;
    for (const auto &[number, text] : file.lines) {
      if (number != std::exchange(next, number + 1))
        out << "<tr class=gap><td colspan=4>";
      writeRow({file.name, number}, text);
    }
  }
  out << "<tbody><tr class=file><th colspan=4>From no source line";
  writeRow({}, "");
  out << "</table><div id=order hidden></div></section>\n";
}

std::string Page::write() {
  std::string scriptHash = llvm::encodeBase64(
      llvm::SHA256::hash(llvm::arrayRefFromStringRef(kScript)));
  out << "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
         "<meta http-equiv=Content-Security-Policy content=\"default-src "
         "'none'; style-src 'unsafe-inline'; script-src 'sha256-"
      << scriptHash
      << "'\">\n<meta name=viewport content='width=device-width'>\n<title>"
      << escape(report.input) << " - Tile report</title>\n<style>" << kStyle
      << "</style>\n<header><h1>" << escape(report.input)
      << "</h1><p>Compiled by Tile for " << escape(report.arch) << " in the "
      << (report.isNative ? "native" : "portable") << " convention, at -O"
      << report.optLevel << "</p></header>\n<main><div id=overview><div>";
  for (const KernelPlan &plan : report.kernels)
    writeKernel(plan);
  out << "</div>";
  writeRemarks();
  out << "</div>";
  writeLoops();
  writeCode();
  out << "</main>\n<script>" << kScript << "</script>\n</html>\n";
  return std::move(html);
}

std::string report::renderHTML(const Report &report) {
  return Page(report).write();
}
