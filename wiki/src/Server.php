<?php

namespace MediaWiki\Extension\Magenta;

use BagOStuff;
use Config;
use MediaWiki\Http\HttpRequestFactory;

/** The Magenta server's API. */
class Server {
	/** After a failure the server is left alone for this long, so that an outage costs readers one timeout between them. */
	public const REST_SECONDS = 15;

	private Config $config;
	private HttpRequestFactory $http;
	private BagOStuff $stash;

	public function __construct( Config $config, HttpRequestFactory $http, BagOStuff $stash ) {
		$this->config = $config;
		$this->http = $http;
		$this->stash = $stash;
	}

	public function address( string $path ): string {
		return rtrim( trim( $this->config->get( 'MagentaUrl' ) ), '/' ) . $path;
	}

	/**
	 * @param array $query As /api/wiki/messages takes it.
	 * @throws Notice
	 */
	public function messages( array $query ): array {
		return $this->get( '/api/wiki/messages?' . http_build_query( $query, '', '&' ), 'messages' );
	}

	/** @throws Notice */
	public function status(): array {
		return $this->get( '/api/status', 'workers' );
	}

	public function hasKey( string $given ): bool {
		return $this->key() !== '' && hash_equals( $this->key(), $given );
	}

	/** The server has called, so it is up. */
	public function heardFrom(): void {
		$this->stash->delete( $this->outage() );
	}

	private function key(): string {
		return trim( $this->config->get( 'MagentaKey' ) );
	}

	private function outage(): string {
		return $this->stash->makeKey( 'magenta-outage' );
	}

	/** An answer without the list `$field` comes from something else, such as a proxy's error page. */
	private function get( string $path, string $field ): array {
		if ( !preg_match( '#^https?://[^/\s]#i', $this->address( '' ) ) ) {
			throw new Notice( 'magenta-no-url' );
		}
		if ( $this->stash->get( $this->outage() ) ) {
			throw new Notice( 'magenta-down' );
		}
		$seconds = $this->config->get( 'MagentaTimeout' );
		$options = [ 'timeout' => $seconds, 'connectTimeout' => $seconds ];
		$request = $this->http->create( $this->address( $path ), $options, __METHOD__ );
		if ( $this->key() !== '' ) {
			$request->setHeader( 'Authorization', 'Bearer ' . $this->key() );
		}
		$request->execute();
		$status = $request->getStatus();
		$answer = json_decode( (string)$request->getContent(), true );
		if ( $status === 200 && is_array( $answer[$field] ?? null ) ) {
			return $answer;
		}

		$code = $answer['error']['code'] ?? null;
		if ( $code === 'sign_in_required' && $this->key() !== '' ) {
			throw new Notice( 'magenta-wrong-key' );
		}
		if ( $code === 'sign_in_required' || $code === 'forbidden' ) {
			throw new Notice( 'magenta-private' );
		}
		if ( $status < 500 && is_string( $answer['error']['message'] ?? null ) ) {
			throw new Notice( 'magenta-refused', $answer['error']['message'] );
		}
		$this->stash->set( $this->outage(), true, self::REST_SECONDS );
		throw new Notice( 'magenta-down' );
	}
}
