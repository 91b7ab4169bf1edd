<?php

use MediaWiki\Extension\Magenta\Freshness;
use MediaWiki\Extension\Magenta\Server;
use MediaWiki\MediaWikiServices;

return [
	'Magenta.Freshness' => static fn ( MediaWikiServices $services ) => new Freshness( $services->getMainObjectStash() ),
	'Magenta.Server' => static fn ( MediaWikiServices $services ) => new Server(
		$services->getMainConfig(),
		$services->getHttpRequestFactory(),
		$services->getMainObjectStash()
	),
];
