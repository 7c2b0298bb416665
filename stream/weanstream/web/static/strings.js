// Every sentence on the page, as [English, Chinese].

const STRINGS = {
  love: ["Love", "喜爱"],
  joy: ["Joy", "高兴"],
  anger: ["Anger", "愤怒"],
  sad: ["Sadness", "悲伤"],
  fear: ["Fear", "恐惧"],
  surprise: ["Surprise", "惊讶"],
  neutral: ["Neutral", "中性"],

  live: ["Live", "实时"],
  demo: ["Invented demo", "虚构演示"],
  report: ["Report", "报告"],
  stale: ["Not updating", "已停止更新"],
  language: ["中文", "English"],
  theme: ["Switch between light and dark", "切换浅色或深色"],
  skip: ["Skip to the event", "跳到事件详情"],
  unreachable: ["The server does not answer. Trying again.", "服务器没有响应，正在重试。"],
  unavailable: [
    "The stored state cannot be read. Trying again. {0}",
    "暂时无法读取数据，正在重试。{0}",
  ],
  refused: ["The server refused this view: {0}", "服务器拒绝了这个请求：{0}"],
  token: ["Access token", "访问令牌"],
  tokenHelp: ["Enter the token that this server was started with.", "请输入启动服务时设置的令牌。"],
  tokenWrong: ["That token is not right.", "令牌不正确。"],
  open: ["Open", "打开"],

  events: ["Events", "事件"],
  search: ["Search events", "搜索事件"],
  counted: ["Events: {0}", "{0} 个事件"],
  matched: ["{0} of {1}", "{0} / {1} 个事件"],
  firingCount: ["{0} firing", "{0} 个告警中"],
  earlier: ["Previous", "上一页"],
  later: ["Next", "下一页"],
  noMatch: ["No event's name holds that text.", "没有名称匹配的事件。"],
  noEvents: [
    "No posts yet. Events appear here once a worker (weanstream consume) has read some.",
    "还没有帖子。工作进程（weanstream consume）读到帖子后，事件会显示在这里。",
  ],
  noPosts: ["The input held no posts.", "输入中没有帖子。"],
  noEvent: ["This event is not here. It may have expired.", "找不到这个事件，它可能已经过期。"],
  other: ["Posts with no event", "未归入事件的帖子"],
  leftOut: [
    "This report shows {0} of {1} events: the largest, and the largest that raised alerts.",
    "本报告包含 {1} 个事件中的 {0} 个：规模最大的事件，以及触发过告警的较大事件。",
  ],

  back: ["‹ All events", "‹ 全部事件"],
  post: ["1 post", "1 条"],
  posts: ["{0} posts", "{0} 条"],
  spam: ["{0} left out as spam", "其中 {0} 条垃圾信息未计入"],
  positive: ["{0} positive", "正面占比 {0}"],
  overall: ["overall ", "总体 "],
  undated: ["No date", "无时间"],
  copy: ["Copy link", "复制链接"],
  copied: ["Copied", "已复制"],

  timeline: ["Emotion over time", "情绪走势"],
  peak: ["Peak", "高峰"],
  "6h": ["6 h", "6 小时"],
  "1d": ["24 h", "24 小时"],
  "7d": ["7 d", "7 天"],
  all: ["All", "全部"],
  volume: ["Posts", "帖子数"],
  units: ["s,min,h,d", "秒,分钟,小时,天"],
  timelineNote: [
    "Each point is {0}, in Beijing time. The band is the 95% interval for {1}. Click a point, or use the arrow keys, to see why.",
    "每个点为 {0}（北京时间），色带为“{1}”的 95% 区间。点击某个点或按左右方向键查看原因。",
  ],
  outside: ["Outside this range: {0}.", "另有 {0}不在此范围内。"],
  withoutDate: ["Without a date: {0}.", "另有 {0}没有时间。"],

  why: ["{0} in this window", "这一时段的{0}"],
  previous: ["Earlier window", "上一个时段"],
  next: ["Later window", "下一个时段"],
  interval: ["95% interval: {0}–{1}", "95% 区间：{0}–{1}"],
  before: ["{0} before", "此前为 {0}"],
  wordsMoved: ["Words that moved it, in points", "带动变化的词（百分点）"],
  wordsCarry: ["Words that carry it, in points", "承载情绪的词（百分点）"],
  samples: ["Posts to read", "典型帖子"],
  noWords: ["No word stands out.", "没有突出的词。"],
  noSamples: ["No sampled post shows this emotion.", "抽样中没有这种情绪的帖子。"],
  unexplained: [
    "To stay small, this report does not explain the windows with faded volume bars.",
    "为控制文件大小，本报告不解释帖子数柱颜色较淡的时段。",
  ],

  network: ["Word network", "词语情绪网络"],
  networkNote: [
    "Lines join words used in the same posts. Larger words are in more posts, not counting copies.",
    "连线表示两个词出现在同一帖子中；字越大，出现的帖子越多（不计复制）。",
  ],
  networkBusiest: ["Shown at the event's busiest.", "显示的是事件最热时的网络。"],
  noNetwork: [
    "No network: it needs more posts, or a method that builds one.",
    "暂无网络：帖子太少，或当前方法不构建网络。",
  ],

  platform: ["By platform", "按平台"],
  category: ["By category", "按类别"],
  noSplits: ["These posts name no platform or category.", "这些帖子没有平台或类别信息。"],

  alerts: ["Alerts", "告警"],
  noAlerts: ["No alerts.", "没有告警。"],
  firing: ["Firing", "告警中"],
  calm: ["Fell back", "已回落"],
  surgeOver: ["Over", "已趋稳"],
  quiet: ["Went silent", "新帖过少"],
  unresolved: ["Open at the last post", "截至最后一帖未回落"],
  rise: ["{0} rising", "{0}上升"],
  negative: ["{0} stays high", "{0}持续偏高"],
  surge: ["Volume surge", "声量激增"],
  since: ["since {0}", "自 {0} 起"],
  against: ["{0}, against {1}", "{0}，基线 {1}"],
};

export const chinese = () => document.documentElement.lang.startsWith("zh");

export const t = (key, ...values) =>
  STRINGS[key][Number(chinese())].replace(/\{(\d)\}/g, (_, index) => values[index]);
