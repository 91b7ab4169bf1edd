<?php

$magicWords = [
	'en' => [
		'moods' => [ 0, 'moods' ],
		'moodstatus' => [ 0, 'moodstatus' ],
	],
];
