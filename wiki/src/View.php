<?php

namespace MediaWiki\Extension\Magenta;

use Html;
use Language;

/** Makes the HTML. Whatever came from the server reaches it through `text` or `link`. */
class View {
	/** The classes that keep text out of a search index and of TextExtracts, whose copies no purge would reach. */
	public const UNCOPIED = 'navigation-not-searchable noexcerpt';

	private Server $server;
	private Language $language;

	public function __construct( Server $server, Language $language ) {
		$this->server = $server;
		$this->language = $language;
	}

	public function list( array $messages ): string {
		$items = array_map( function ( array $message ) {
			$cells = $this->cells( $message );
			$block = $cells['block'] === '' ? '' : self::text( $this->say( 'magenta-block', $this->block( $message ) ) );
			$about = implode( ' · ', array_filter( [ $cells['author'], $cells['mood'], $cells['time'], $block ] ) );
			return "<li><div class=\"magenta-about\">$about</div>{$cells['text']}</li>";
		}, $messages );
		return '<ul class="magenta-list ' . self::UNCOPIED . '">' . implode( $items ) . '</ul>';
	}

	/** It has a column of blocks only if a message has one. */
	public function table( array $messages ): string {
		$rows = array_map( [ $this, 'cells' ], $messages );
		$columns = array_filter( array_keys( $rows[0] ), static fn ( $name ) => implode( array_column( $rows, $name ) ) !== '' );
		$html = self::row( 'th', array_map( fn ( $name ) => self::text( $this->say( "magenta-column-$name" ) ), $columns ) );
		foreach ( $rows as $cells ) {
			$html .= self::row( 'td', array_map( static fn ( $name ) => $cells[$name], $columns ) );
		}
		return '<div class="magenta-table ' . self::UNCOPIED . "\"><table class=\"wikitable\">$html</table></div>";
	}

	public function status( array $status ): string {
		$lines = [];
		foreach ( $status['workers'] as [ 'name' => $name, 'online' => $online, 'busy' => $busy ] ) {
			$state = $online ? ( $busy ? 'busy' : 'online' ) : 'offline';
			$lines[] = [ $name, $this->say( "magenta-status-$state" ), $online ];
		}
		foreach ( $status['containers'] as [ 'name' => $name, 'state' => $state ] ) {
			$lines[] = [ $name, $state, $state === 'running' ];
		}
		foreach ( $status['disks'] as [ 'holds' => $holds, 'freeBytes' => $free, 'totalBytes' => $total ] ) {
			$sizes = array_map( [ $this->language, 'formatSize' ], [ $free, $total ] );
			$room = $this->say( 'magenta-status-free', ...$sizes );
			$lines[] = [ $this->say( 'magenta-status-disk', $holds ), $room, $free > $total / 10 ];
		}
		$lines[] = [ $this->say( 'magenta-status-backup' ), ...$this->backup( $status['backup'] ?? [] ) ];

		$caption = $this->say( 'magenta-status-caption', $status['version'], self::time( 'now' ) );
		$html = '<caption>' . $this->link( '/status/', $caption ) . '</caption>';
		foreach ( $lines as [ $name, $state, $well ] ) {
			$cell = Html::rawElement( 'td', [ 'class' => $well ? null : 'magenta-unwell' ], self::text( $state ) );
			$html .= '<tr><th scope="row">' . self::text( $name ) . "</th>$cell</tr>";
		}
		return "<table class=\"wikitable\">$html</table>";
	}

	public function notice( Notice $notice ): string {
		$said = self::text( $this->say( $notice->getMessage(), ...$notice->parameters ) );
		return "<span class=\"magenta-notice\">$said</span>";
	}

	public function note( string $key ): string {
		return '<div class="magenta-about">' . self::text( $this->say( $key ) ) . '</div>';
	}

	public function link( string $path, string $label ): string {
		return Html::rawElement( 'a', [ 'href' => $this->server->address( $path ), 'rel' => 'nofollow' ], self::text( $label ) );
	}

	/** @return string[] HTML, by column. */
	private function cells( array $message ): array {
		$mood = '/moods/' . rawurlencode( $message['mood'] ) . '/';
		$text = $message['excerpt'] === '' ? $this->say( 'magenta-no-text' ) : $message['excerpt'];
		return [
			'time' => $this->link( "$mood#m-" . rawurlencode( $message['id'] ), self::time( $message['at'] ) ),
			'block' => self::text( $this->block( $message ) ),
			'mood' => $this->link( $mood, $message['moodTitle'] ),
			'author' => '<b>' . self::text( $message['author'] ) . '</b>',
			'text' => '<bdi class="magenta-text">' . self::text( $text ) . '</bdi>',
		];
	}

	private function block( array $message ): string {
		return isset( $message['height'] ) ? $this->language->formatNum( (int)$message['height'] ) : '';
	}

	/** @return array What to say of it, and whether all is well. */
	private function backup( array $backup ): array {
		if ( isset( $backup['failedAt'] ) ) {
			return [ $this->say( 'magenta-status-backup-failed', self::time( $backup['failedAt'] ) ), false ];
		}
		return isset( $backup['at'] ) ? [ self::time( $backup['at'] ), true ] : [ $this->say( 'magenta-status-backup-none' ), false ];
	}

	private function say( string $key, string ...$parameters ): string {
		return wfMessage( $key )->plaintextParams( $parameters )->inLanguage( $this->language )->plain();
	}

	/** One rendering serves every reader, so it has no reader's time zone. */
	private static function time( string $time ): string {
		return gmdate( 'Y-m-d H:i', (int)strtotime( $time ) ) . ' UTC';
	}

	private static function row( string $tag, array $cells ): string {
		return "<tr><$tag>" . implode( "</$tag><$tag>", $cells ) . "</$tag></tr>";
	}

	/**
	 * Escaping HTML is not enough: the parser still looks through the result for lists, -{ }- and its own markers.
	 * So control characters become spaces, and all ASCII punctuation becomes entities.
	 */
	private static function text( string $text ): string {
		return preg_replace_callback(
			'/[!-\/:-@\[-`{-~]/',
			static fn ( array $match ) => '&#' . ord( $match[0] ) . ';',
			preg_replace( '/[\x00-\x20\x7f]+/', ' ', $text )
		);
	}
}
