#include "graphport/tools/inspect/view/dot.h"

#include <utf8_validity.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "graphport/tools/inspect/view/captions.h"
#include "graphport/tools/inspect/view/colors.h"

namespace graphport::view {
namespace {

// In characters.
constexpr size_t kLongestLine = 52;
constexpr size_t kLongestTooltipLine = 300;

constexpr std::string_view kInk = "#1f2937";
constexpr std::string_view kGrey = "#4b5563";
constexpr std::string_view kPale = "#78808d";
constexpr std::string_view kFaint = "#9ca3af";
constexpr std::string_view kRed = "#dc2626";

// The first character of `text`, which loses it.
std::string TakeCharacter(std::string_view& text) {
  size_t size = 1;
  while (size <= 4 && !utf8_range::IsStructurallyValid(text.substr(0, size))) ++size;
  const std::string_view character = text.substr(0, size);
  const auto lead = static_cast<unsigned char>(text[0]);
  const bool is_control = lead < 0x20 || lead == 0x7f || (lead == 0xc2 && character < "\xc2\xa0");
  const bool shows = size <= 4 && !is_control && character != "\uFFFE" && character != "\uFFFF";
  text.remove_prefix(shows ? size : 1);
  return shows ? std::string(character) : absl::StrFormat("\\x%02x", lead);
}

// A long text loses its middle, since names differ at their ends.
std::string Printable(std::string_view text, size_t longest) {
  constexpr size_t kMostBytes = 4096;
  std::vector<std::string> characters;
  if (text.size() > kMostBytes) {
    return Printable(
        absl::StrCat(text.substr(0, kMostBytes / 2), text.substr(text.size() - kMostBytes / 2)),
        longest);
  }
  while (!text.empty()) characters.push_back(TakeCharacter(text));
  if (characters.size() > longest) {
    const auto gap = characters.begin() + static_cast<ptrdiff_t>(longest / 3);
    *gap = "…";
    characters.erase(gap + 1, gap + 1 + static_cast<ptrdiff_t>(characters.size() - longest));
  }
  return absl::StrJoin(characters, "");
}

// For an HTML-like label, in which Graphviz also expands "\N" and the like.
std::string Html(std::string_view text, size_t longest = kLongestLine) {
  const std::string html = absl::StrReplaceAll(
      Printable(text, longest),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"\\", "\\\\"}});
  // An element without text is a syntax error.
  return html.empty() ? " " : html;
}

// Graphviz expands backslashes twice here. Older releases copy what looks like an entity into the
// SVG, so a zero-width space follows each ampersand.
std::string Tooltip(const std::vector<std::string>& lines) {
  const auto add = [](std::string* out, const std::string& line) {
    *out += absl::StrReplaceAll(Printable(line, kLongestTooltipLine),
                                {{"&", "&amp;\u200B"}, {"\"", "&quot;"}, {"\\", R"(\\\\)"}});
  };
  return absl::StrCat("tooltip=\"", absl::StrJoin(lines, "&#10;", add), " \"");
}

std::string Font(int size, std::string_view color, std::string_view html) {
  return absl::StrFormat(R"(<font point-size="%d" color="%s">%s</font>)", size, color, html);
}

std::string Row(std::string_view html) { return absl::StrCat("<tr><td>", html, "</td></tr>"); }

std::string Table(std::string_view rows, int spacing = 0) {
  return absl::StrFormat(R"(<table border="0" cellspacing="%d" cellpadding="1">%s</table>)",
                         spacing, rows);
}

void AddRows(const std::vector<std::string>& lines, std::string_view color, std::string& rows) {
  constexpr size_t kMostRows = 6;
  const size_t shown = lines.size() <= kMostRows ? lines.size() : kMostRows - 1;
  for (size_t i = 0; i < shown; ++i) rows += Row(Font(9, color, Html(lines[i])));
  if (shown < lines.size())
    rows += Row(Font(9, color, absl::StrCat("and ", lines.size() - shown, " more")));
}

// A long title has its owner on a second line, so that each name is shortened by itself.
std::string HtmlTitle(const Cluster& cluster) {
  const std::string_view title = cluster.title;
  const size_t owner = title.rfind(" (" + cluster.owner_name + ":");
  if (title.size() <= kLongestLine || owner == std::string_view::npos) return Html(title);
  constexpr std::string_view kBreak = R"(<br align="left"/>)";
  return absl::StrCat(Html(title.substr(0, owner)), kBreak, Html(title.substr(owner + 1)), kBreak);
}

class DotWriter {
 public:
  explicit DotWriter(const Picture& picture)
      : picture_(picture),
        legend_(FillsOf(picture)),
        fills_(legend_.begin(), legend_.end()),
        boxes_of_(picture.clusters.size()),
        clusters_of_(picture.clusters.size()) {
    for (BoxId id = 0; id < picture.boxes.size(); ++id)
      boxes_of_[picture.boxes[id].cluster].push_back(id);
    for (ClusterId id = picture.clusters.size() - 1; id != kTopCluster; --id) {
      if (!boxes_of_[id].empty() || !clusters_of_[id].empty())
        clusters_of_[picture.clusters[id].parent].push_back(id);
    }
    for (std::vector<ClusterId>& children : clusters_of_) std::ranges::reverse(children);
  }

  std::string Run() && {
    constexpr size_t kFewArrows = 400;
    // The limits bound the time that Graphviz spends on polishing.
    absl::StrAppendFormat(
        &out_,
        "digraph graphport {\n"
        "graph [fontname=\"Helvetica\" labelloc=t label=<%s> tooltip=\" \" pad=0.2 nodesep=0.3 "
        "ranksep=0.22 nslimit=%d mclimit=0.5]\n"
        "node [fontname=\"Helvetica\" shape=box margin=\"0.1,0.04\" height=0.3 penwidth=0.8]\n"
        "edge [fontname=\"Helvetica\" color=\"%s\" arrowsize=0.65 penwidth=0.9]\n",
        Heading(), picture_.arrows.size() <= kFewArrows ? 20 : 5, kGrey);
    WriteContent(kTopCluster);
    for (const Arrow& arrow : picture_.arrows) WriteArrow(arrow);
    return std::move(out_) + "}\n";
  }

 private:
  std::string Heading() const {
    constexpr size_t kLongestLegend = 12;
    constexpr size_t kLongestNote = 100;
    std::string rows = Row(Font(13, kInk, "<b>" + Html(picture_.clusters[0].title) + "</b>"));
    for (const std::string& note : picture_.notes)
      rows += Row(Font(10, kGrey, Html(note, kLongestNote)));
    if (picture_.color != ColorBy::kType && !legend_.empty() && legend_.size() <= kLongestLegend) {
      std::string cells;
      for (size_t i = 0; i < legend_.size(); ++i) {
        absl::StrAppendFormat(&cells, R"(%s<td bgcolor="%s" cellpadding="3">%s</td>)",
                              i != 0 && i % 4 == 0 ? "</tr><tr>" : "", legend_[i].second,
                              Font(10, kInk, Html(legend_[i].first)));
      }
      rows += Row(Table("<tr>" + cells + "</tr>", 3));
    }
    return Table(rows, 2);
  }

  void WriteContent(ClusterId cluster) {
    for (const BoxId id : boxes_of_[cluster]) WriteBox(id);
    for (const ClusterId id : clusters_of_[cluster]) {
      const std::string& title = picture_.clusters[id].title;
      absl::StrAppendFormat(&out_,
                            "subgraph cluster_%d {\ngraph [label=<%s> %s labeljust=l margin=14 "
                            "style=\"rounded,filled\" color=\"%s\" fillcolor=\"#6b72800f\"]\n",
                            id, Font(10, kInk, "<b>" + HtmlTitle(picture_.clusters[id]) + "</b>"),
                            Tooltip({title}), kFaint);
      WriteContent(id);
      out_ += "}\n";
    }
  }

  void WriteBox(BoxId id) {
    const Box& box = picture_.boxes[id];
    const bool is_outside = box.kind == BoxKind::kOutside;
    std::string rows = Row(Font(11, is_outside ? kPale : kInk, "<b>" + Html(box.title) + "</b>"));
    if (!box.name.empty()) rows += Row(Font(10, is_outside ? kPale : kInk, Html(box.name)));
    AddRows(box.details, kGrey, rows);
    AddRows(box.problems, kRed, rows);
    std::string_view fill = "white";
    if (box.kind == BoxKind::kGroup && picture_.color == ColorBy::kType) fill = "#e3ebf6";
    if (const auto found = fills_.find(box.color_key); found != fills_.end()) fill = found->second;
    std::string_view line = is_outside ? kFaint : kGrey;
    if (!box.problems.empty() || box.is_removed) line = kRed;
    absl::StrAppendFormat(
        &out_, "n%d [label=<%s> %s style=\"filled%s%s\" color=\"%s\" fillcolor=\"%s\"%s%s]\n", id,
        Table(rows), Tooltip(DescribeNode(box)),
        box.kind == BoxKind::kOperator || is_outside ? ",rounded" : "",
        is_outside || box.is_removed ? ",dashed" : "", line, fill,
        box.kind == BoxKind::kGroup ? " shape=box3d" : "",
        box.is_named || !box.problems.empty() ? " penwidth=2.4" : "");
  }

  static std::string CaptionOf(const Arrow& arrow) {
    if (arrow.kind != ArrowKind::kData) return "";
    if (arrow.count > 1) return Counted(arrow.count, "tensor");
    const std::string type = arrow.type != nullptr ? DescribeType(*arrow.type) : "";
    return arrow.output < 0 ? type : absl::StrCat(":", arrow.output, " ", type);
  }

  void WriteArrow(const Arrow& arrow) {
    // Graphviz ranks the head below the tail, so an arrow that goes back is written the other way.
    const bool goes_back =
        arrow.closes_loop || (picture_.boxes[arrow.from].kind == BoxKind::kGroup &&
                              picture_.boxes[arrow.to].place < picture_.boxes[arrow.from].place);
    absl::StrAppendFormat(&out_, "n%d -> n%d [%s", goes_back ? arrow.to : arrow.from,
                          goes_back ? arrow.from : arrow.to, Tooltip({std::string(arrow.tensor)}));
    if (const std::string caption = CaptionOf(arrow); !caption.empty())
      absl::StrAppend(&out_, " label=<", Font(9, kGrey, Html("  " + caption)), ">");
    if (goes_back) out_ += " dir=back";
    if (arrow.is_main) out_ += " weight=6";
    if (arrow.kind == ArrowKind::kControl) out_ += " style=dashed color=\"#b45309\"";
    if (arrow.kind == ArrowKind::kSubgraph) out_ += " style=dotted arrowhead=empty penwidth=1.3";
    if (arrow.kind == ArrowKind::kRemoved)
      absl::StrAppend(&out_, " style=dotted color=\"", kRed, "\"");
    out_ += "]\n";
  }

  const Picture& picture_;
  std::vector<std::pair<std::string, std::string_view>> legend_;
  absl::flat_hash_map<std::string, std::string_view> fills_;
  std::vector<std::vector<BoxId>> boxes_of_;
  std::vector<std::vector<ClusterId>> clusters_of_;  // Without empty ones.
  std::string out_;
};

}  // namespace

std::string ToDot(const Picture& picture) { return DotWriter(picture).Run(); }

}  // namespace graphport::view
