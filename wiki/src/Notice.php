<?php

namespace MediaWiki\Extension\Magenta;

use Exception;

/** Why there is nothing to show. The exception's message is the key of what readers are told instead. */
class Notice extends Exception {
	/** @var string[] */
	public array $parameters;

	public function __construct( string $key, string ...$parameters ) {
		parent::__construct( $key );
		$this->parameters = $parameters;
	}
}
