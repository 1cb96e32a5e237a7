<?php
// load.php CLIENTS SECONDS: a closed load in one window. Each client is a process that thinks for
// 8 ms (exponential), then asks for the page or, one time in five, for a static file.
// Prints: requests, requests a second, mean response in nanoseconds.

function fetch($server, string $path): void
{
    fwrite($server, "GET $path HTTP/1.1\r\nHost: guest\r\n\r\n");
    if (!str_contains(fgets($server), ' 200 ')) {
        exit("$path failed\n");
    }
    $length = 0;
    while (($line = fgets($server)) != "\r\n") {
        sscanf($line, 'Content-Length: %d', $length);
    }
    stream_get_contents($server, $length);
}

function run_client(int $seed, int $end_ns): array
{
    mt_srand($seed);
    $server = stream_socket_client('tcp://127.0.0.1:80');
    $requests = $response_ns = 0;
    while (hrtime(true) < $end_ns) {
        usleep((int) (-8000 * log(mt_rand(1, 1000000) / 1000000)));
        $path = mt_rand(0, 4) ? '/page.php?item=' . mt_rand(0, 99) : '/nginx.conf';
        $begin_ns = hrtime(true);
        fetch($server, $path);
        $response_ns += hrtime(true) - $begin_ns;
        $requests++;
    }
    return [$requests, $response_ns];
}

[, $clients, $seconds] = $argv;
file_put_contents('/proc/lttng-logger', "causalperf: begin id=1 clients=$clients");
$begin_ns = hrtime(true);
for ($client = 0; $client < $clients; $client++) {
    if (pcntl_fork() == 0) {
        $seed = (int) (1000 * $seconds) + $client;
        $totals = run_client($seed, $begin_ns + (int) ($seconds * 1e9));
        file_put_contents("/tmp/client$client", json_encode($totals));
        exit;
    }
}
while (pcntl_wait($status) > 0) {
}
file_put_contents('/proc/lttng-logger', 'causalperf: end id=1 status=0');

$requests = $response_ns = 0;
for ($client = 0; $client < $clients; $client++) {
    [$count, $total_ns] = json_decode(file_get_contents("/tmp/client$client"));
    $requests += $count;
    $response_ns += $total_ns;
}
printf("%d,%.1f,%.0f\n", $requests, $requests / $seconds, $response_ns / $requests);
