<?php

namespace MediaWiki\Extension\Magenta;

use ApiBase;
use ApiMain;
use Title;
use Wikimedia\ParamValidator\ParamValidator;

/** action=magentapurge, by which the server says what has changed. It takes the shared key, and no account. */
class ApiPurge extends ApiBase {
	private Freshness $freshness;
	private Server $server;

	public function __construct( ApiMain $main, string $action, Freshness $freshness, Server $server ) {
		parent::__construct( $main, $action );
		$this->freshness = $freshness;
		$this->server = $server;
	}

	public function execute() {
		[ 'key' => $key, 'pages' => $pages, 'topics' => $topics ] = $this->extractRequestParams();
		if ( !$this->server->hasKey( $key ) ) {
			$this->dieWithError( 'apierror-magenta-key' );
		}
		$titles = array_filter( array_map( [ Title::class, 'newFromText' ], $pages ?? [] ) );
		$this->server->heardFrom();
		$purged = $this->freshness->purge( [ ...$topics ?? [], ...array_map( [ Freshness::class, 'linksTo' ], $titles ) ] );
		$this->getResult()->addValue( null, $this->getModuleName(), [ 'purged' => $purged ] );
	}

	protected function getAllowedParams() {
		return [
			'key' => [ ParamValidator::PARAM_TYPE => 'password', ParamValidator::PARAM_REQUIRED => true ],
			'pages' => [ ParamValidator::PARAM_ISMULTI => true ],
			'topics' => [
				ParamValidator::PARAM_TYPE => [ Freshness::TALK, Freshness::STATUS, Freshness::EVERYTHING ],
				ParamValidator::PARAM_ISMULTI => true,
			],
		];
	}

	public function mustBePosted() {
		return true;
	}

	/** So that it works on a wiki that only its members may read. */
	public function isReadMode() {
		return false;
	}
}
