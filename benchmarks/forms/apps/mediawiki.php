<?php
// Added to the LocalSettings.php that MediaWiki's installer writes.
$wgServer = 'http://' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1');
$wgPingback = false;
$wgCacheDirectory = getenv('STATE') . '/cache';
if (isset($_GET['search']) && file_exists(getenv('STATE') . '/failing')) {
    http_response_code(500);
    exit('<title>Error</title><h1>Server Error (500)</h1>');
}
