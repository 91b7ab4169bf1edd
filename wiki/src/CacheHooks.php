<?php

namespace MediaWiki\Extension\Magenta;

use MediaWiki\Hook\OutputPageParserOutputHook;
use MediaWiki\Hook\RejectParserCacheValueHook;
use MediaWiki\Page\Hook\IsFileCacheableHook;
use PageProps;

/** A page that shows Moods is kept in the parser cache, where a purge reaches it, and in no other. */
class CacheHooks implements RejectParserCacheValueHook, OutputPageParserOutputHook, IsFileCacheableHook {
	private Freshness $freshness;
	private PageProps $pageProps;

	public function __construct( Freshness $freshness, PageProps $pageProps ) {
		$this->freshness = $freshness;
		$this->pageProps = $pageProps;
	}

	public function onRejectParserCacheValue( $parserOutput, $wikiPage, $parserOptions ) {
		return !$this->freshness->isStale( $parserOutput );
	}

	/** MediaWiki answers 304 by the page's own time alone, so a browser that kept a copy would never see a new list. */
	public function onOutputPageParserOutput( $outputPage, $parserOutput ): void {
		if ( $parserOutput->getExtensionData( Freshness::NAME ) ) {
			$outputPage->disableClientCache();
		}
	}

	public function onIsFileCacheable( $article ) {
		return !$this->pageProps->getProperties( $article->getTitle(), Freshness::NAME );
	}
}
