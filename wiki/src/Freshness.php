<?php

namespace MediaWiki\Extension\Magenta;

use BagOStuff;
use ParserOutput;
use Title;

/**
 * Knows which rendered pages are out of date. Each topic has a random stamp, which a purge replaces. A rendering
 * keeps the stamps that it saw before it asked the server, and is good while they all stand.
 *
 * MediaWiki's own purge will not do. It compares whole seconds, so one in the second of a rendering is lost, and it
 * must be told each page, though any page can list any messages.
 */
class Freshness {
	public const EVERYTHING = 'everything';
	public const TALK = 'talk';
	public const STATUS = 'status';

	/** Names both a rendering's stamps and the property of a page that shows Moods. */
	public const NAME = 'magenta';

	/** A stamp outlives the renderings that were made before it, or its going would make them good again. */
	private const STAMP_SECONDS = 2 * self::LONGEST_SECONDS;
	private const LONGEST_SECONDS = 86400;

	private BagOStuff $stash;

	public function __construct( BagOStuff $stash ) {
		$this->stash = $stash;
	}

	/** The topic of the messages that link to a page. The server does not know this wiki's rules of case. */
	public static function linksTo( Title $page ): string {
		return sha1( mb_strtolower( $page->getPrefixedText() ) );
	}

	/** @param string[] $topics */
	public function purge( array $topics ): bool {
		$stamps = array_fill_keys( array_map( [ $this, 'keyOf' ], $topics ), 's' . bin2hex( random_bytes( 8 ) ) );
		return !$stamps || $this->stash->setMulti( $stamps, self::STAMP_SECONDS );
	}

	/**
	 * Call it before asking the server, so that a purge during the request counts.
	 * @param ParserOutput $output
	 * @param string[] $topics
	 * @param int $seconds How long the rendering is good if no purge comes.
	 */
	public function follow( ParserOutput $output, array $topics, int $seconds ): void {
		foreach ( $this->stampsOf( [ self::EVERYTHING, ...$topics ] ) as $stamp ) {
			$output->appendExtensionData( self::NAME, $stamp );
		}
		$output->setPageProperty( self::NAME, '' );
		$output->updateCacheExpiry( min( $seconds, self::LONGEST_SECONDS ) );
	}

	public function isStale( ParserOutput $output ): bool {
		$seen = array_keys( $output->getExtensionData( self::NAME ) ?? [] );
		$topics = array_map( static fn ( string $stamp ) => strstr( $stamp, '=', true ), $seen );
		return $seen && array_diff( $seen, $this->stampsOf( $topics ) );
	}

	/** @return string[] Each as "topic=stamp". */
	private function stampsOf( array $topics ): array {
		// The database's stash throws if it is asked for one key twice.
		$topics = array_values( array_unique( $topics ) );
		$found = $this->stash->getMulti( array_map( [ $this, 'keyOf' ], $topics ), BagOStuff::READ_LATEST );
		return array_map( fn ( string $topic ) => "$topic=" . ( $found[$this->keyOf( $topic )] ?? '' ), $topics );
	}

	private function keyOf( string $topic ): string {
		return $this->stash->makeKey( 'magenta-stamp', $topic );
	}
}
