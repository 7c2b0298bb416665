"""The names that crawlers and people give to a post's fields, parted by spaces."""

COMMENT_TEXT = "评论内容 评论正文 评论文本 comment_text comment_content"
# Each is a comment's own text, unless the row has one of the names above.
OTHER_COMMENT = "一级评论内容 弹幕内容 弹幕文本"
LOOSE_COMMENT = "评论 一级评论 comment 弹幕 danmaku"
REPLY_TEXT = "回复内容 二级评论内容 子评论内容 reply_content reply_text sub_comment_content"
PLAIN_TEXT = "text_raw raw_text"
COMMENT_IDS = "comment_id 评论id 评论编号 cid rpid 弹幕id dmid 一级评论id"
ANY_IDS = "idstr id_str id _id"
POST_IDS = """mid 微博id 微博mid 博文id 帖子id 微博编号 post_id weibo_id status_id tweet_id note_id
    笔记id dynamic_id"""
WORK_IDS = "aweme_id video_id content_id article_id 视频id 作品id oid"
SHORT_IDS = "bid mblogid 微博bid"
NICKNAMES = """screen_name 用户昵称 nickname user_nickname user_name uname 用户名 用户名称 昵称
    作者 作者昵称 发布者 评论人 评论者 评论用户 评论者昵称 评论人昵称 评论用户名 一级评论人
    一级评论用户 回复人 二级评论人 reply_user"""
USERS = "author comment_user user user_info member"

# Within a role, the better name comes first.
ROLES = {
    "text": f"""{PLAIN_TEXT} text {COMMENT_TEXT} content 微博正文 正文 微博内容 内容 文本 博文
        博文内容 微博文本 文本内容 正文内容 发布内容 帖子内容 full_text post_text post_content
        weibo_text weibo_content""",
    "title": "title 标题 笔记标题 帖子标题 文章标题 作品标题 视频标题",
    "kind": "content_type",
    "id": f"{COMMENT_IDS} {ANY_IDS}",
    "short_id": SHORT_IDS,
    "serial_id": "编号",
    # `create_time` is eight hours late in older MediaCrawler files; `create_date_time` is right.
    "time": """full_created_at 完整日期 create_date_time created_at 评论时间 一级评论时间
        comment_time 发布时间 publish_time published_at posted_at post_time pub_time 发表时间
        发博时间 发文时间 发帖时间 微博发布时间 笔记发布时间 发送时间 弹幕发送时间 创建时间
        create_time created_time create_at created ctime pub_ts datetime 日期时间 时间 time
        timestamp 时间戳 回复时间 二级评论时间 reply_time""",
    "day": "评论日期 发布日期 发表日期 publish_date post_date pub_date created_date 日期 date",
    "crawled": "crawl_time crawled_at 爬取时间 抓取时间 采集时间 last_modify_ts",
    "event": """event events 事件 事件名称 事件名 event_name source_keyword keyword 搜索关键词
        关键词 搜索词""",
    "category": "category 类别 分类",
    "platform": "platform 平台 来源平台 发布平台",
    "author": f"""author_id user_id uid 用户id 评论者id 评论人id 评论用户id 作者id 发送者id
        一级评论用户id creator_hash {USERS} {NICKNAMES}""",
    "author_name": f"author_name {NICKNAMES}",
    "user": USERS,
    "parent_id": """parent_id parent_comment_id parent_rpid 父评论id 上级评论id 父级评论id
        in_reply_to_status_id reply_to_id reply_comment target_comment parent
        回复目标评论id 引用的评论id 评论目标id""",
    "root_id": "root_id",
    # The post that a comment is under, or that a repost repeats: its root, and often its parent.
    "original_id": "retweet_id 源微博id 原微博id rootid root",
    "region": """region ip_location ip属地 ip归属地 属地 ip_label region_name 评论ip属地
        评论者ip属地 ip地址 ip 地区 reply_control""",
    "likes": """likes like_count like_counts liked_count comment_like_count attitudes_count
        digg_count voteup_count total_liked up_num like 评论点赞数 点赞数 点赞量 点赞数量 点赞
        赞""",
    "reposts": """reposts reposts_count repost_count shared_count share_count video_share_count
        total_forwards retweet_num 转发数 转发量 转发 分享数""",
    "url": """url link note_url aweme_url content_url 链接 微博链接 笔记链接 帖子链接 原文链接
        视频链接""",
    "quoted": "retweeted_status retweet 源微博正文 原微博正文 原微博内容",
    "quoted_author": "源用户昵称",
}
BODY = "content_text 笔记内容 笔记正文 笔记详情 回答内容 文章内容"
LOOSE_TEXT = f"{LOOSE_COMMENT} review 微博 weibo post tweet body message sentence 全文 原文"
DESCRIPTION = "desc description 描述 简介 视频描述 视频简介 笔记描述 作品描述 文案"
COMMENT_SIGNS = f"{COMMENT_IDS} 评论时间 评论人 评论者 评论者昵称 comment_time"
ANY_COMMENT = f"{COMMENT_TEXT} {OTHER_COMMENT} {LOOSE_COMMENT} {REPLY_TEXT}"
