<?php

namespace MediaWiki\Extension\Magenta;

use Config;
use MediaWiki\Hook\ParserFirstCallInitHook;
use Parser;

/** {{#moods:}} and {{#moodstatus:}}. */
class ParserFunctions implements ParserFirstCallInitHook {
	/** A server that has gone down sends no purge. */
	private const STATUS_SECONDS = 15;

	private Config $config;
	private Freshness $freshness;
	private Server $server;

	public function __construct( Config $config, Freshness $freshness, Server $server ) {
		$this->config = $config;
		$this->freshness = $freshness;
		$this->server = $server;
	}

	public function onParserFirstCallInit( $parser ) {
		foreach ( [ 'moods', 'moodstatus' ] as $name ) {
			$parser->setFunctionHook(
				$name,
				fn ( Parser $parser, string ...$arguments ) => $this->call( $name, $parser, $arguments )
			);
		}
	}

	/** @return string|array As a parser function returns it. */
	private function call( string $name, Parser $parser, array $arguments ) {
		// What subst: and template expansion give is wikitext, and may be saved. The call stays a call.
		if ( $parser->getOutputType() !== Parser::OT_HTML ) {
			return "{{#$name:" . implode( '|', $arguments ) . '}}';
		}
		$output = $parser->getOutput();
		$output->addModuleStyles( [ 'ext.magenta.styles' ] );
		// Old revisions have a cache of their own, which no hook can refuse.
		if ( $parser->getRevisionId() && $parser->getRevisionId() < $parser->getTitle()->getLatestRevID() ) {
			$output->updateCacheExpiry( 0 );
		}
		$view = new View( $this->server, $parser->getTargetLanguage() );
		if ( !$parser->incrementExpensiveFunctionCount() ) {
			return self::html( $view->notice( new Notice( 'magenta-too-many' ) ) );
		}
		return $name === 'moods' ? $this->moods( $parser, $view, $arguments ) : $this->status( $parser, $view );
	}

	/** @return string|array */
	private function moods( Parser $parser, View $view, array $arguments ) {
		$output = $parser->getOutput();
		try {
			$listing = new Listing( array_map( [ $parser, 'killMarkers' ], $arguments ), $parser->getTitle() );
			$this->freshness->follow( $output, $listing->topics, $this->config->get( 'MagentaCacheSeconds' ) );
			$answer = $this->server->messages( $listing->query );
		} catch ( Notice $notice ) {
			$output->updateCacheExpiry( Server::REST_SECONDS );
			return self::html( $view->notice( $notice ) );
		}
		if ( $listing->format === 'count' ) {
			return (int)$answer['count'] . ( $answer['more'] ? '+' : '' );
		}
		if ( !$answer['messages'] ) {
			return $listing->default ?? self::html( $view->note( 'magenta-none' ) );
		}
		$shown = $listing->format === 'table' ? $view->table( $answer['messages'] ) : $view->list( $answer['messages'] );
		return self::html( $shown . ( $answer['more'] ? $view->note( 'magenta-more' ) : '' ) );
	}

	private function status( Parser $parser, View $view ): array {
		$parser->getOutput()->addModules( [ 'ext.magenta.status' ] );
		$this->freshness->follow( $parser->getOutput(), [ Freshness::STATUS ], self::STATUS_SECONDS );
		try {
			$shown = $view->status( $this->server->status() );
		} catch ( Notice $notice ) {
			$shown = $view->notice( $notice );
		}
		return self::html( '<div class="magenta-status ' . View::UNCOPIED . "\">$shown</div>" );
	}

	/** The parser holds this aside, so no template or link sees into it. */
	private static function html( string $html ): array {
		return [ $html, 'isHTML' => true ];
	}
}
