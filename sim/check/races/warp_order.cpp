#include "sim/check/races/warp_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace tilecheck::check::races {
namespace {

using events::Order;

constexpr std::size_t remembered_commits = 128;
constexpr std::array lane_tracks{Track::copy, Track::bulk_read, Track::bulk};

}  // namespace

void GroupQueue::commit(LaneMask lanes) {
  if (commits_.size() == 2 * remembered_commits) {
    forgotten_ = commits_[remembered_commits - 1].time;
    commits_.erase(commits_.begin(), commits_.begin() + remembered_commits);
  }
  commits_.push_back({advance(), lanes});
}

// Each lane counts its own groups, so lanes are taken together only as far as they committed so.
void GroupQueue::wait(LaneMask lanes, std::uint32_t still_pending) {
  while (lanes != 0) {
    const LaneMask leader = lanes & -lanes;
    LaneMask alike = lanes;
    Time covered = forgotten_;
    std::uint32_t newer = 0;
    for (auto commit = commits_.rbegin(); commit != commits_.rend(); ++commit) {
      const bool counts = (commit->lanes & leader) != 0;
      alike &= counts ? commit->lanes : ~commit->lanes;
      if (counts && newer++ == still_pending) {
        covered = commit->time;
        break;
      }
    }
    if (covered != 0) awaited_.join(Known::of(alike, covered));
    lanes &= ~alike;
  }
}

void WarpOrder::reset(const CellFormat& format, std::uint32_t number) {
  format_ = &format;
  number_ = number;
  now_ = 1;
  loads_over_ = {};
  touched_ = has_unshared_waits_ = false;
  if (views_.size() != 1) views_.resize(1);
  views_[0] = {};
  queues_.clear();
}

const LaneView& WarpOrder::view_of(unsigned lane) const {
  return *std::ranges::find_if(
      views_, [lane](const LaneView& view) { return (view.lanes >> lane & 1) != 0; });
}

Time WarpOrder::close_time() { return std::exchange(touched_, false) ? now_++ : now_ - 1; }

template <class Change>
void WarpOrder::change_views(LaneMask lanes, Change change) {
  for (std::size_t i = 0, count = views_.size(); i < count; ++i) {
    if ((views_[i].lanes & lanes) == 0) continue;
    if (const LaneMask others = views_[i].lanes & ~lanes; others != 0) {
      views_.push_back(LaneView{others, views_[i].own, views_[i].knowledge});
      views_[i].lanes &= lanes;
    }
    change(views_[i]);
  }
}

void WarpOrder::learn_own_work(LaneMask lanes, const Known& own, Clock& clock) const {
  clock.learn(number_, own);
  if (!has_unshared_waits_) return;
  for (const Track track : lane_tracks) {
    if (awaited(track) != Known{})
      clock.learn(actor_on(track), awaited(track).restricted_to(lanes));
  }
}

void WarpOrder::release(LaneMask lanes, Gathering& gathering) {
  Known own = Known::of(lanes, close_time());
  for (const LaneView& view : views_) {
    if ((view.lanes & lanes) == 0) continue;
    gathering.add(view.knowledge);
    own.join(view.own);
  }
  learn_own_work(lanes, own, edit(gathering.sum).cluster);
}

void WarpOrder::release_published(LaneMask lanes, unsigned level, Gathering& gathering) const {
  for (const LaneView& view : views_) {
    if ((view.lanes & lanes) != 0) gathering.add(contents_of(view.knowledge).published[level]);
  }
}

void WarpOrder::acquire(LaneMask lanes, const SharedKnowledge& knowledge) {
  if (knowledge == nullptr) return;
  change_views(lanes, [&](LaneView& view) {
    join(view.knowledge, knowledge);
    view.own.join(knowledge->cluster[number_]);
  });
}

void WarpOrder::adopt(const SharedKnowledge& knowledge) {
  if (views_.size() != 1) views_.resize(1);
  views_[0] = {all_lanes, knowledge->cluster[number_], knowledge};
  has_unshared_waits_ = false;
}

void WarpOrder::observe(LaneMask lanes, unsigned level, const SharedKnowledge& knowledge) {
  if (knowledge == nullptr) return;
  change_views(lanes, [&](LaneView& view) {
    if (contents_of(view.knowledge).observed[level] != knowledge) {
      join(edit(view.knowledge).observed[level], knowledge);
    }
  });
}

void WarpOrder::meet(LaneMask lanes) {
  if (lanes == all_lanes && views_.size() == 1 && !has_unshared_waits_) {
    views_[0].own = {.all = close_time()};
    return;
  }
  LaneView together{lanes, Known::of(lanes, close_time())};
  for (LaneView& view : views_) {
    if ((view.lanes & lanes) == 0) continue;
    join(together.knowledge, view.knowledge);
    together.own.join(view.own);
    view.lanes &= ~lanes;
  }
  views_.erase(std::ranges::remove(views_, LaneMask{0}, &LaneView::lanes).begin(), views_.end());
  if (has_unshared_waits_) learn_own_work(lanes, together.own, edit(together.knowledge).cluster);
  has_unshared_waits_ &= lanes != all_lanes;
  views_.push_back(std::move(together));
}

void WarpOrder::exchange(LaneMask lanes) {
  loads_over_.join(Known::of(lanes, close_time()));
  if (views_.size() == 1) return;
  Gathering gathering;
  for (const LaneView& view : views_) {
    if ((view.lanes & lanes) != 0) gathering.add(view.knowledge);
  }
  change_views(lanes, [&](LaneView& view) { view.knowledge = gathering.sum; });
  merge_equal_views();
}

void WarpOrder::merge_equal_views() {
  for (auto view = views_.begin(); view != views_.end();) {
    const auto twin = std::find_if(views_.begin(), view, [&](const LaneView& other) {
      return other.own == view->own && other.knowledge == view->knowledge;
    });
    if (twin == view) {
      ++view;
    } else {
      twin->lanes |= view->lanes;
      view = views_.erase(view);
    }
  }
}

SharedKnowledge WarpOrder::snapshot(const LaneView& view, Time time) const {
  SharedKnowledge result = view.knowledge;
  Knowledge& knowledge = edit(result);
  knowledge.published = knowledge.observed = {};
  Known own = view.own;
  own.join(Known::of(view.lanes, time));
  learn_own_work(view.lanes, own, knowledge.cluster);
  return result;
}

void WarpOrder::fence(LaneMask lanes, Order order, events::Scope scope) {
  const Time time = close_time();
  change_views(lanes, [&](LaneView& view) {
    Knowledge& knowledge = edit(view.knowledge);
    for (unsigned level = 0; level <= level_of(scope) && order != Order::release; ++level) {
      const SharedKnowledge seen = std::exchange(knowledge.observed[level], nullptr);
      if (seen != nullptr) knowledge.join(*seen);
    }
    view.own.join(knowledge.cluster[number_]);
    if (order == Order::acquire) return;
    std::fill_n(knowledge.published.begin(), level_of(scope) + 1, snapshot(view, time));
  });
}

void WarpOrder::fence_proxies(LaneMask lanes) {
  const Time time = close_time();
  change_views(lanes, [&](LaneView& view) {
    const SharedKnowledge before = snapshot(view, time);
    Knowledge& knowledge = edit(view.knowledge);
    knowledge.fenced_grid = knowledge.grid;
    for (std::uint32_t warp = format_->warps(); warp-- != 0;) {
      for (const auto& [fenced, plain] :
           {std::pair{Track::fenced_copy, Track::copy}, {Track::fenced_thread, Track::thread}}) {
        knowledge.cluster.learn(format_->actor_on(fenced, warp),
                                before->cluster[format_->actor_on(plain, warp)]);
      }
    }
  });
}

void WarpOrder::wait_for_group(LaneMask lanes, Track track, std::uint32_t still_pending) {
  queue(track).wait(lanes, still_pending);
  if (track != Track::matrix) {
    has_unshared_waits_ = true;
    return;
  }
  const Actor group = format_->warpgroup_of(number_);
  change_views(lanes,
               [&](LaneView& view) { edit(view.knowledge).cluster.learn(group, awaited(track)); });
}

void WarpOrder::wait_for_dependency(LaneMask lanes) {
  change_views(lanes,
               [](LaneView& view) { edit(view.knowledge).has_waited_for_dependency = true; });
}

}  // namespace tilecheck::check::races
