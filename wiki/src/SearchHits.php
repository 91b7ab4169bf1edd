<?php

namespace MediaWiki\Extension\Magenta;

use Config;
use Html;
use MediaWiki\Hook\SpecialSearchResultsAppendHook;

/** Adds hits from Moods below the first page of Special:Search's own. They are never cached. */
class SearchHits implements SpecialSearchResultsAppendHook {
	private Config $config;
	private Server $server;

	public function __construct( Config $config, Server $server ) {
		$this->config = $config;
		$this->server = $server;
	}

	public function onSpecialSearchResultsAppend( $specialSearch, $output, $term ) {
		$limit = $this->config->get( 'MagentaSearchHits' );
		$words = trim( $term );
		$isFirstPage = $specialSearch->getRequest()->getInt( 'offset' ) === 0;
		if ( !$limit || !$isFirstPage || $words === '' || mb_strlen( $words ) > Listing::LONGEST_WORDS ) {
			return;
		}
		$view = new View( $this->server, $specialSearch->getLanguage() );
		try {
			[ 'messages' => $messages, 'more' => $more ] = $this->server->messages( [ 'words' => $words, 'limit' => $limit ] );
			if ( !$messages ) {
				return;
			}
			$all = $view->link( '/search?q=' . rawurlencode( $words ), $output->msg( 'magenta-search-more' )->text() );
			$shown = $view->list( $messages ) . ( $more ? "<p>$all</p>" : '' );
		} catch ( Notice $notice ) {
			if ( $notice->getMessage() === 'magenta-private' ) {
				return;
			}
			$shown = $view->notice( $notice );
		}
		$heading = Html::element( 'h2', [], $output->msg( 'magenta-search-heading' )->text() );
		$output->addModuleStyles( 'ext.magenta.styles' );
		$output->addHTML( "<div class=\"magenta-search\">$heading$shown</div>" );
	}
}
