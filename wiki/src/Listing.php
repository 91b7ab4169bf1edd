<?php

namespace MediaWiki\Extension\Magenta;

use MediaWiki\MediaWikiServices;
use Title;

/** What one {{#moods:}} asks for. */
class Listing {
	public const LONGEST_WORDS = 500;

	private const DEFAULTS = [
		'page' => '', 'mood' => '', 'author' => '', 'words' => '', 'format' => 'list', 'limit' => '10', 'default' => null,
	];
	private const LONGEST = [ 'mood' => 200, 'author' => 100, 'words' => self::LONGEST_WORDS ];
	private const MOST_MESSAGES = 100;
	private const MOST_REDIRECTS = 20;
	/** The server takes no more. */
	private const MOST_TITLES = 50;
	/** The titles travel in an address, which servers limit. */
	private const MOST_TITLE_BYTES = 2000;

	public string $format;
	/** Wikitext to show when no message matches. */
	public ?string $default;
	/** For the server. */
	public array $query;
	/** @var string[] The changes that put it out of date. */
	public array $topics;

	/**
	 * @param string[] $arguments Each is name=value. The first may be a page's title alone.
	 * @param Title $here
	 * @throws Notice
	 */
	public function __construct( array $arguments, Title $here ) {
		$options = self::optionsIn( $arguments );
		$this->format = strtolower( $options['format'] );
		$this->default = $options['default'];
		if ( !in_array( $this->format, [ 'list', 'table', 'count' ], true ) ) {
			throw new Notice( 'magenta-bad-format', $options['format'] );
		}
		$limit = (int)$options['limit'];
		if ( !ctype_digit( $options['limit'] ) || $limit < 1 || $limit > self::MOST_MESSAGES ) {
			throw new Notice( 'magenta-bad-limit', (string)self::MOST_MESSAGES );
		}
		foreach ( self::LONGEST as $name => $longest ) {
			if ( mb_strlen( $options[$name] ) > $longest ) {
				throw new Notice( 'magenta-too-long', $name, (string)$longest );
			}
		}

		$filters = array_filter( array_intersect_key( $options, self::LONGEST ), 'strlen' );
		$this->query = $filters + ( $this->format === 'count' ? [ 'count' => 'true' ] : [ 'limit' => $limit ] );
		if ( $options['page'] === '*' || ( $options['page'] === '' && $filters ) ) {
			$this->topics = [ Freshness::TALK ];
			return;
		}
		$page = $options['page'] === '' ? $here : Title::newFromText( $options['page'] );
		if ( !$page || $page->getText() === '' ) {
			throw new Notice( 'magenta-bad-page', $options['page'] );
		}
		$titles = [ $page, ...array_slice( $page->getRedirectsHere(), 0, self::MOST_REDIRECTS ) ];
		$this->topics = array_map( [ Freshness::class, 'linksTo' ], $titles );
		$this->query['pages'] = self::spellings( $titles );
	}

	/** An option that is left empty, as a template's often is, counts as absent. `default` alone can be empty. */
	private static function optionsIn( array $arguments ): array {
		$options = self::DEFAULTS;
		foreach ( $arguments as $place => $argument ) {
			$parts = array_map( 'trim', explode( '=', $argument, 2 ) );
			if ( $parts === [ '' ] ) {
				continue;
			}
			[ $name, $value ] = $place === 0 && count( $parts ) === 1 ? [ 'page', $parts[0] ] : $parts + [ 1 => null ];
			$name = strtolower( $name );
			if ( $value === null || !array_key_exists( $name, $options ) ) {
				throw new Notice( 'magenta-bad-name', $parts[0], implode( '=, ', array_keys( $options ) ) . '=' );
			}
			if ( $name === 'default' ) {
				$options[$name] = $value;
			} elseif ( $value !== '' ) {
				// {{PAGENAME}} writes an apostrophe as an entity.
				$options[$name] = html_entity_decode( $value, ENT_QUOTES | ENT_HTML5 );
			}
		}
		return $options;
	}

	/** The server does not know a wiki's namespaces, so to it [[Tune:reel]] is not [[Tune:Reel]], nor [[Image:X]] [[File:X]]. */
	private static function spellings( array $titles ): string {
		$spellings = [];
		foreach ( $titles as $title ) {
			$text = $title->getText();
			foreach ( self::prefixesOf( $title ) as $prefix ) {
				$spellings[] = $prefix . $text;
				if ( $prefix !== '' ) {
					$spellings[] = $prefix . mb_strtolower( mb_substr( $text, 0, 1 ) ) . mb_substr( $text, 1 );
				}
			}
		}
		// Should some have to go, each page keeps its usual spelling.
		$usual = array_map( static fn ( Title $title ) => $title->getPrefixedText(), $titles );
		$spellings = array_slice( array_unique( [ ...$usual, ...$spellings ] ), 0, self::MOST_TITLES );
		while ( strlen( implode( '|', $spellings ) ) > self::MOST_TITLE_BYTES ) {
			array_pop( $spellings );
		}
		return implode( '|', $spellings );
	}

	/** @return string[] The local name of the page's namespace, its English one and its aliases, each with its colon. */
	private static function prefixesOf( Title $title ): array {
		$namespace = $title->getNamespace();
		if ( $namespace === NS_MAIN ) {
			return [ '' ];
		}
		$services = MediaWikiServices::getInstance();
		$names = [
			$title->getNsText(),
			$services->getNamespaceInfo()->getCanonicalName( $namespace ),
			...array_keys( $services->getContentLanguage()->getNamespaceAliases(), $namespace ),
		];
		return array_map( static fn ( $name ) => strtr( $name, '_', ' ' ) . ':', array_filter( $names ) );
	}
}
