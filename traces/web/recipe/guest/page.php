<?php
// A page that makes three calls to Redis and sorts a list. One page in four also waits 5 ms.
$item = (int) $_GET['item'];
$redis = new Redis();
$redis->pconnect('127.0.0.1');
$views = $redis->incr("views:$item");
$redis->zIncrBy('popular', 1, "item:$item");
$popular = $redis->zRevRange('popular', 0, 19);

if ($item % 4 == 0) {
    usleep(5000);
}
$rows = [];
for ($row = 0; $row < 300 + 12 * $item; $row++) {
    $rows[] = md5("$item $row");
}
sort($rows, SORT_STRING);

$page = implode("\n", [$views, ...$popular, ...array_slice($rows, 0, 40)]);
header('Content-Length: ' . strlen($page));
echo $page;
